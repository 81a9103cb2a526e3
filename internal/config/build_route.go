package config

import (
	"slices"

	"flumetail/internal/suggest"
)

// route gives a source its channels and its selector. all holds the lanes' names, sorted.
func (s *section) route(source *Source, lanes map[string]*lane, all []string) {
	list := s.get("channels")
	names := s.names(list)
	if list == nil && s.toml {
		names = all
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		switch {
		case lanes[name] != nil:
			source.Channels = append(source.Channels, name)
		case s.toml:
			s.fail(list, "no channel or sink is named %q%s", name, suggest.Hint(name, all))
		default:
			s.warn(list, "%q is left out: no channel has that name%s%s", name, commaHint(name), suggest.Hint(name, all))
		}
	}
	switch {
	case list == nil && !s.toml:
		s.missing("channels", "is required")
	case list != nil && len(source.Channels) == 0:
		s.fail(list, "%s names no channel that exists%s", list.shown(), commaHint(list.text))
	}

	selector := s.sub("selector")
	selector.bind(&source.Selector)
	required := selector.checkSelector(source)
	selector.finish("a selector")

	// A channel without a sink would fill up. That is harmless only if nothing waits for it.
	source.Channels = slices.DeleteFunc(source.Channels, func(name string) bool {
		c := lanes[name]
		c.fed = true
		if !c.drained && required[name] && len(s.errors) == 0 {
			s.fail(s.at("channels"), "the channel %s has no sink, so the source would stall once it is full", name)
		}
		return !c.drained
	})
	if len(source.Channels) == 0 && len(s.errors) == 0 {
		s.fail(s.at("channels"), "none of these channels has a sink")
	}
	selector.pruneOptional(source)
	passedOver := func(name string) bool { return lanes[name].drained && !slices.Contains(source.Channels, name) }
	if list != nil && slices.ContainsFunc(all, passedOver) {
		list.short = quoteList(source.Channels)
	}
}

// checkSelector returns the channels that a source may have to wait for.
func (s *section) checkSelector(source *Source) map[string]bool {
	selector, required := &source.Selector, map[string]bool{}
	check := func(key string, names []string, isRequired bool) {
		for _, name := range names {
			if _, found := slices.BinarySearch(source.Channels, name); !found && len(source.Channels) > 0 {
				report := s.fail
				if key == "optional" && !s.toml {
					report = s.warn
				}
				report(s.at(key), "%q is not one of the source's channels%s%s", name, commaHint(name), suggest.Hint(name, source.Channels))
			}
			required[name] = required[name] || isRequired
		}
	}
	check("optional", selector.Optional, false)
	check("default", selector.Default, true)
	for value, names := range selector.Mapping {
		check("mapping."+value, names, true)
	}
	for value, names := range selector.OptionalMapping {
		check("optional."+value, names, false)
	}
	switch {
	case selector.Type != Multiplexing:
		for _, name := range source.Channels {
			required[name] = !slices.Contains(selector.Optional, name)
		}
	case len(selector.Default)+len(selector.Mapping)+len(selector.OptionalMapping) == 0:
		s.missing("default", "is required when there is no mapping; every event would be discarded")
	case len(selector.Default) == 0:
		s.warn(s.at("default"), "is not set, so events that match no mapping are counted and discarded")
	}
	return required
}

// pruneOptional drops the optional channels that the source does not have.
func (s *section) pruneOptional(source *Source) {
	prune := func(key string, names []string) []string {
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(source.Channels, name) })
		if s.at(key).short = quoteList(names); len(names) == 0 {
			return nil
		}
		return names
	}
	selector := &source.Selector
	selector.Optional = prune("optional", selector.Optional)
	for value, names := range selector.OptionalMapping {
		if selector.OptionalMapping[value] = prune("optional."+value, names); selector.OptionalMapping[value] == nil {
			delete(selector.OptionalMapping, value)
		}
	}
	if len(selector.OptionalMapping) == 0 {
		selector.OptionalMapping = nil
	}
}

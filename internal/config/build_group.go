package config

import (
	"cmp"
	"slices"
	"strconv"
)

// team is a sink group as it is written.
type team struct {
	*section
	settings Group
	members  []*outlet
}

// teams builds the sink groups, and marks their members.
func (s *section) teams(outlets []*outlet) []team {
	byName := map[string]*outlet{}
	for _, o := range outlets {
		byName[o.name] = o
	}
	sections := s.listed("sinkgroups")
	sortAsHashMap(sections, func(g *section) string { return g.name })
	var teams []team
	for _, g := range sections {
		t := team{section: g}
		g.bind(&t.settings)
		for _, name := range t.settings.Sinks {
			switch o := byName[name]; {
			case o == nil:
				g.warn(g.at("sinks"), "%q is left out: no sink has that name%s", name, commaHint(name))
			case o.group == nil:
				o.group, t.members = g, append(t.members, o)
			case o.group != g:
				g.warn(g.at("sinks"), "%q is left out: it is in the group %s", name, o.group.name)
			}
		}
		switch t.settings.Processor {
		case Failover:
			t.sortByPriority()
		case LoadBalance:
		default:
			if len(t.members) > 1 {
				g.fail(g.at("processor.type"), "a group of several sinks is failover or load_balance")
			}
		}
		t.shorten()
		g.finish("a sink group")
		teams = append(teams, t)
	}
	return teams
}

// shorten tells Convert to list the members in their final order, which makes priorities needless.
func (t *team) shorten() {
	var names []string
	for _, o := range t.members {
		names = append(names, o.name)
	}
	if len(names) > 0 {
		t.at("sinks").short = quoteList(names)
	}
}

func (t *team) sortByPriority() {
	if !t.toml {
		sortAsHashMap(t.members, func(o *outlet) string { return o.name })
	}
	t.known = append(t.known, "processor.priority.SINK")
	priority, holder, unset := map[*outlet]int{}, map[int]*outlet{}, 0
	for _, o := range t.members {
		key := "processor.priority." + o.name
		e := t.get(key)
		n, err := strconv.Atoi(t.at(key).text)
		if err != nil {
			unset--
			n = unset
		}
		switch {
		case err != nil && e != nil && t.toml:
			t.fail(e, "%s is not a whole number", e.shown())
		case err != nil && e != nil:
			t.warn(e, "%s is not a whole number%s, so it is %d, as in Flume", e.shown(), t.valueHint(e), n)
		case err != nil && !t.toml:
			t.warn(t.at(key), "is not set, so it is %d, as in Flume", n)
		}
		if other := holder[n]; other != nil {
			t.warn(t.at(key), "%s has the same priority and goes first; Flume would never use %s", other.name, o.name)
		} else {
			holder[n] = o
		}
		priority[o] = n
	}
	slices.SortStableFunc(t.members, func(a, b *outlet) int { return cmp.Compare(priority[b], priority[a]) })
}

// groups returns the team as one group for each channel on which it has several sinks.
func (t *team) groups() []Group {
	var groups []Group
	for _, o := range t.members {
		at := slices.IndexFunc(groups, func(g Group) bool { return g.Channel == o.channel })
		if at < 0 {
			at, groups = len(groups), append(groups, t.settings)
			groups[at].Name, groups[at].Channel, groups[at].Sinks = t.name, o.channel, nil
		}
		if len(o.sinks) > 1 && o.hosts.Processor != t.settings.Processor {
			o.fail(o.at("hosts"), "makes a %s group, which cannot be inside the %s group %s; write a sink for each host",
				o.hosts.Processor, t.settings.Processor, t.name)
		}
		groups[at].Sinks = append(groups[at].Sinks, o.sinkNames()...)
	}
	if len(groups) > 1 {
		t.warn(t.at("sinks"), "these sinks have different channels, so one cannot take over another's events; each channel is drained by its own sinks")
		for i := range groups {
			groups[i].Name += "." + groups[i].Channel
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return len(g.Sinks) < 2 })
}

func (o *outlet) sinkNames() []string {
	var names []string
	for _, sink := range o.sinks {
		names = append(names, sink.Name)
	}
	return names
}

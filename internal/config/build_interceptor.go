package config

import (
	"slices"
	"strings"
	"time"

	"flumetail/internal/javaregex"
	"flumetail/internal/javatime"
)

func (s *section) interceptor() Interceptor {
	settings, name, ok := newComponent(s, interceptorTypes(), interceptorAdvice)
	if !ok {
		return Interceptor{Name: s.name}
	}
	s.bind(settings)
	switch settings := settings.(type) {
	case *RegexExtractor:
		s.extractor(settings)
	case *SearchReplace:
		if re := s.checkRegex(s.at("searchPattern"), settings.SearchPattern); re != nil {
			if _, err := re.Replacer(settings.ReplaceString); err != nil {
				s.fail(s.at("replaceString"), "%v", err)
			}
		}
	case *RemoveHeader:
		if name := s.text("withName"); name != "" {
			settings.Names = []string{name}
		}
		settings.Names = append(settings.Names, s.headerList()...)
	}
	s.finish("the " + name + " interceptor")
	return Interceptor{Name: s.name, Settings: settings}
}

// checkRegex returns the compiled regex, or nil after reporting why there is none.
func (s *section) checkRegex(e *entry, regex Regex) *javaregex.Regexp {
	re, err := javaregex.Compile(string(regex))
	if err != nil {
		s.fail(e, "%v", err)
		return nil
	}
	return re
}

func (s *section) extractor(x *RegexExtractor) {
	re := s.checkRegex(s.at("regex"), x.Regex)
	for i, sub := range s.listed("serializers") {
		x.Serializers = append(x.Serializers, sub.extraction())
		switch {
		case re == nil:
		case i >= re.Groups():
			s.warn(sub.origin, "the regex has no group %d, so this header is never set", i+1)
		default:
			if err := re.CheckGroup(i + 1); err != nil {
				s.fail(s.at("regex"), "%v", err)
			}
		}
	}
	if len(x.Serializers) == 0 {
		s.missing("serializers", "is required: one for each group of the regex, with a header's name")
	}
}

// extractionKeys are the keys from which an Extraction's DatePattern comes.
type extractionKeys struct {
	Type    string `key:"type" default:"default" choices:"default millis"`
	Pattern string `key:"pattern" required:"true" when:"type=millis"`
}

func (s *section) extraction() Extraction {
	var (
		x    Extraction
		keys extractionKeys
	)
	s.bind(&x)
	s.bind(&keys)
	if x.DatePattern = keys.Pattern; x.DatePattern != "" {
		if _, err := javatime.Compile(x.DatePattern, time.UTC); err != nil {
			s.fail(s.at("pattern"), "%v", err)
		}
	}
	s.finish("a serializer")
	return x
}

// headerList splits remove_header's fromList.
func (s *section) headerList() []string {
	list, separator := s.get("fromList"), Regex(`\s*,\s*`)
	if e := s.get("fromListSeparator"); e != nil {
		separator, e.short = Regex(e.text), quote(e.text)
	}
	re := s.checkRegex(s.at("fromListSeparator"), separator)
	if list == nil || re == nil {
		return nil
	}
	list.short = quote(list.text)
	if list.items != nil {
		return list.items
	}
	mark, _ := re.Replacer("\x00") // holds neither $ nor a backslash
	marked, found, _ := mark.Append(nil, []byte(list.text))
	if !found {
		return []string{list.text}
	}
	return slices.DeleteFunc(strings.Split(string(marked), "\x00"), func(name string) bool { return name == "" })
}

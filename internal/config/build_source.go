package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// source builds all of a source but its channels. Its Settings are nil if the type is bad.
func (s *section) source() Source {
	source := Source{Name: s.name}
	for _, sub := range s.listed("interceptors") {
		source.Interceptors = append(source.Interceptors, sub.interceptor())
	}
	settings, name, ok := newComponent(s, sourceTypes(), sourceAdvice)
	if !ok {
		return source
	}
	switch settings := settings.(type) {
	case *Taildir:
		s.taildir(settings)
	case *Spooldir:
		s.spooldir(settings)
	case *Exec:
		s.exec(settings)
	case *Scribe:
		if e := s.entries["maxReadBufferBytes"]; e != nil && (trim(e.written) == "0" || strings.HasPrefix(e.written, "-")) {
			s.inert["maxReadBufferBytes"] = needless("zero or less means the default")
		}
		s.bind(settings)
	case *Syslog:
		s.syslog(settings)
	case *HTTP:
		s.http(settings)
	case *AvroSource:
		s.bind(settings)
		s.serverTLS(&settings.TLS)
		if settings.IPFilter && len(settings.IPRules) == 0 {
			s.missing("ipFilterRules", "is required when ipFilter is true")
		}
	default:
		s.bind(settings)
	}
	if l, ok := settings.(listening); ok {
		key := "bind"
		if _, isSyslog := settings.(*Syslog); isSyslog {
			key = "host"
		}
		l.listener().Bind = s.host(s.at(key), l.listener().Bind)
	}
	s.checkEffects(settings)
	s.what = "the " + name + " source"
	source.Settings = settings
	return source
}

type listening interface{ listener() *Listener }

func (l *Listener) listener() *Listener { return l }

// host checks a host name or address, and drops the brackets of an IPv6 address.
func (s *section) host(e *entry, host string) string {
	host = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(host), "["), "]")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_:%", r)
	}
	if strings.ContainsFunc(host, odd) || strings.Count(host, ":") == 1 {
		s.fail(e, "%s is not a host name or address%s", e.shown(), cmp.Or(s.valueHint(e), "; give one host, without scheme or port"))
	}
	return host
}

func (s *section) taildir(t *Taildir) {
	if kind := s.entries["type"]; strings.Contains(strings.ToLower(kind.text), "wintaildir") {
		t.WindowsFork, kind.short = true, quote(windowsTaildir)
	}
	headers := s.split("headers")
	t.Groups = s.fileGroups()
	if e := s.get("paths"); e != nil {
		globs := s.words(e, "quoted")
		e.short = quoteList(globs)
		s.checkSeparators(e, globs)
		if e.items == nil && len(globs) > 1 && filepath.IsAbs(globs[0]) && slices.ContainsFunc(globs, filepath.IsLocal) {
			s.warn(e, "is read as %d paths, some of them relative; put a path with spaces in double quotes", len(globs))
		}
		for i, glob := range globs {
			globs[i] = s.glob(e, glob)
		}
		if slices.ContainsFunc(t.Groups, func(g FileGroup) bool { return g.Name == PathsGroup }) {
			s.fail(e, "makes a file group named %s, so no other may have that name", PathsGroup)
		}
		if len(globs) > 0 {
			t.Groups = append(t.Groups, FileGroup{Name: PathsGroup, Paths: globs})
		}
	}
	if len(t.Groups) == 0 {
		s.missing("filegroups", "no files are named; set paths, or filegroups and a pattern for each group")
	}
	s.groupHeaders(t.Groups, headers)
	s.bind(t)
	s.checkSeparators(s.at("exclude"), t.Exclude)
	for i, glob := range t.Exclude {
		if strings.Contains(filepath.ToSlash(glob), "/") && !strings.HasPrefix(glob, "**") || isWindowsPath(glob) {
			t.Exclude[i] = s.glob(s.at("exclude"), glob)
		} else {
			t.Exclude[i] = s.checkGlob(s.at("exclude"), filepath.ToSlash(glob))
		}
	}
}

// checkSeparators warns of several globs that were read as one, which would match nothing.
func (s *section) checkSeparators(e *entry, globs []string) {
	switch {
	case e.items != nil || !slices.ContainsFunc(globs, looksLikeSeveral):
	case s.toml:
		s.warn(e, `%s is one glob; write several as ["a", "b"]`, e.shown())
	case !strings.Contains(e.text, `"`):
		s.warn(e, "%s has a comma inside a glob; globs are separated by spaces", e.shown())
	}
}

func (s *section) fileGroups() []FileGroup {
	const prefix = "filegroups."
	list := s.get("filegroups")
	names := s.names(list)
	for _, key := range s.keys(prefix) {
		if list == nil && s.toml {
			names = append(names, key[len(prefix):])
		}
		s.inert[key] = misplaced("its group is not listed in " + s.prefix + "filegroups")
	}
	var groups []FileGroup
	for _, name := range names {
		e := s.get(prefix + name)
		if e == nil {
			s.warn(cmp.Or(list, s.at(prefix+name)), "%q is left out: %s is not set%s", name, s.prefix+prefix+name, commaHint(name))
			continue
		}
		e.short = quote(e.text)
		dir, pattern := splitPattern(e.text)
		if !s.toml && strings.Contains(pattern, " #") {
			s.fail(e, "%s, so this one would be part of the file name", commentHint)
		}
		if strings.HasPrefix(pattern, "*") || pattern == "" || e.items != nil {
			s.fail(e, "%s must end in a regular expression for file names, such as .*[.]log; the key paths takes globs", e.shown())
		}
		s.checkRegex(e, Regex(pattern))
		groups = append(groups, FileGroup{Name: name, Dir: s.javaPath(e, dir), NamePattern: Regex(pattern)})
	}
	sortAsHashMap(groups, func(g FileGroup) string { return g.Name })
	return groups
}

func (s *section) groupHeaders(groups []FileGroup, headers []*section) {
	byName := map[string]*FileGroup{}
	for i := range groups {
		byName[groups[i].Name] = &groups[i]
	}
	s.known = append(s.known, "filegroups.GROUP", "headers.GROUP.KEY")
	for _, h := range headers {
		group := byName[h.name]
		if group == nil {
			h.finish("this source, which has no file group named " + h.name)
			continue
		}
		for _, key := range h.keys("") {
			if value := h.text(key); value != "" {
				if group.Headers == nil {
					group.Headers = map[string]string{}
				}
				group.Headers[key] = value
			}
		}
	}
}

// sortAsHashMap puts items in the order of a java.util.HashMap that they were added to.
func sortAsHashMap[T any](items []T, name func(T) string) {
	buckets := uint32(16)
	for len(items) > int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(item T) uint32 {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(name(item))) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % buckets
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(bucket(a), bucket(b)) })
}

func (s *section) spooldir(d *Spooldir) {
	const length, override = "deserializer.maxLineLength", "bufferMaxLineLength"
	if e := s.entries[length]; e != nil && s.entries[override] != nil {
		s.dead(e, "has no effect: %s overrides it", override)
		delete(s.entries, length)
	}
	s.alias(override, length)
	s.bind(d)
	d.DirAsWritten = s.at("spoolDir").text
	if filepath.IsAbs(d.TrackerDir) || isWindowsPath(d.TrackerDir) {
		d.TrackerDir = s.cleanPath(s.at("trackerDir"), d.TrackerDir)
	} else {
		d.TrackerDir = filepath.Join(d.Dir, d.TrackerDir)
	}
}

func (s *section) exec(e *Exec) {
	s.bind(e)
	forShell := func(word string) bool {
		return slices.Contains([]string{"|", "||", "&&", ">", ">>", "2>&1"}, word) || strings.IndexAny(word, `"'`) == 0
	}
	if e.Shell == "" && slices.ContainsFunc(strings.Fields(e.Command), forShell) {
		s.warn(s.at("command"), "without a shell, pipes, redirections and quotes are plain arguments, as in Flume; set shell to /bin/sh -c")
	}
}

func (s *section) syslog(l *Syslog) {
	s.bind(l)
	s.serverTLS(&l.TLS)
	if l.UDP {
		l.EventSize = 1 << 16
	}
	if slices.Contains(l.KeepFields, "all") || slices.Contains(l.KeepFields, "true") {
		l.KeepFields = []string{"all"}
	}
	if l.KeepFields = slices.DeleteFunc(l.KeepFields, func(f string) bool { return f == "none" || f == "false" }); len(l.KeepFields) == 0 {
		l.KeepFields = nil
	}
}

func (s *section) http(h *HTTP) {
	s.alias("enableSSL", "ssl")
	s.alias("keystorePassword", "keystore-password")
	s.alias("excludeProtocols", "exclude-protocols")
	s.bind(h)
	s.serverTLS(&h.TLS)
	if e := s.get("handler"); e != nil && !strings.EqualFold(choiceFor(e.text), "JSONHandler") {
		s.fail(e, "%s is not supported, only JSONHandler; %s", e.shown(), sourceAdvice)
	}
}

package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"flumetail/internal/suggest"
)

const fileChannelCapacity = 1_000_000

// lane is a channel with what is known about its two ends.
type lane struct {
	Channel
	origin       *entry
	entries      map[string]*entry
	fed, drained bool
}

// build makes the model from the agent's keys.
func (l *loader) build(agent string) *Config {
	cfg := &Config{Agent: agent}
	l.configFilters()
	sections := l.root.listed("sources")
	for _, s := range sections {
		cfg.Sources = append(cfg.Sources, s.source())
	}
	lanes := map[string]*lane{}
	for _, s := range l.root.listed("channels") {
		lanes[s.name] = &lane{Channel: s.channel(), origin: s.origin, entries: s.entries}
	}
	l.buildSinks(cfg, lanes)
	channels := slices.Sorted(maps.Keys(lanes))
	for i, s := range sections {
		s.route(&cfg.Sources[i], lanes, channels)
		if s.what != "" {
			s.finish(s.what)
		}
	}
	if len(sections) == 0 {
		l.root.missing("sources", "the agent has no source")
	}
	checkClashes(sections, cfg.Sources)
	for _, name := range channels {
		switch c := lanes[name]; {
		case !c.drained:
			l.dead(c.origin, "the channel %s is left out: it has no sink", name)
			for _, e := range c.entries {
				e.leftOut = true
			}
		case !c.fed:
			l.warn(c.origin, "no source sends to the channel %s", name)
			fallthrough
		default:
			cfg.Channels = append(cfg.Channels, c.Channel)
		}
	}
	slices.SortFunc(cfg.Sources, func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(cfg.Sinks, func(a, b Sink) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(cfg.Groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return cfg
}

func (l *loader) configFilters() {
	for _, s := range l.root.listed("configfilters") {
		switch e := s.need("type"); {
		case e == nil:
		case strings.EqualFold(e.text, "env"), strings.HasSuffix(e.text, ".EnvironmentVariableConfigFilter"):
			l.subs.filters[s.name] = true
			s.finish("the env filter")
		default:
			s.fail(e, "%s is not supported, only env; export the value, for example in flume-env.sh, and write ${env:NAME}", e.shown())
		}
	}
}

func (s *section) channel() Channel {
	if kind := s.at("type"); s.toml && kind.written == "" {
		kind.written, s.entries["type"] = "memory", kind
	}
	c, name, ok := newComponent(s, channelTypes(), channelAdvice)
	if !ok {
		return Channel{}
	}
	s.bind(c)
	c.Name = s.name
	switch capacity := s.at("capacity"); {
	case !c.Durable:
		s.at("type").short = ""
	case capacity.text == "":
		c.Capacity = fileChannelCapacity
	case c.Capacity == fileChannelCapacity:
		capacity.short = ""
	default:
		capacity.short = capacity.text
	}
	s.overruled(true, needless(noWindow+"; it is only reported in Flume's JSON"), "capacity")
	if e := s.entries["encryption.activeKey"]; e != nil {
		s.fail(e, "the spool is not encrypted; remove the encryption keys, and put dataDirs on an encrypted volume")
	}
	s.finish("a " + name + " channel")
	return *c
}

func (l *loader) buildSinks(cfg *Config, lanes map[string]*lane) {
	var outlets []*outlet
	for _, s := range l.root.listed("sinks") {
		outlets = append(outlets, s.sink())
	}
	if len(outlets) == 0 {
		l.root.missing("sinks", "the agent has no sink")
	}
	teams := l.root.teams(outlets)

	// In TOML, a sink or group that names no channel has one of its own.
	own := map[string]bool{}
	for _, o := range outlets {
		own[cmp.Or(o.group, o.section).name] = true
	}
	defined := slices.Sorted(maps.Keys(lanes))
	for _, o := range outlets {
		if o.channel = o.text("channel"); o.channel == "" && l.toml {
			if o.channel = cmp.Or(o.group, o.section).name; len(own) == 1 && len(defined) == 1 {
				o.channel = defined[0]
			}
		}
		o.connect(lanes, defined)
		for _, sink := range o.sinks {
			sink.Channel = o.channel
			cfg.Sinks = append(cfg.Sinks, sink)
		}
		if o.group == nil && len(o.sinks) > 1 {
			o.hosts.Channel, o.hosts.Sinks = o.channel, o.sinkNames()
			cfg.Groups = append(cfg.Groups, o.hosts)
		}
		if o.what != "" {
			o.finish(o.what)
		}
	}
	for _, t := range teams {
		cfg.Groups = append(cfg.Groups, t.groups()...)
	}
}

func (o *outlet) connect(lanes map[string]*lane, defined []string) {
	switch e := o.at("channel"); {
	case o.channel == "":
		o.missing("channel", "is required")
	case lanes[o.channel] != nil:
		lanes[o.channel].drained = true
	case strings.ContainsAny(o.channel, " \t,") && !e.hasComment():
		o.fail(e, "%s: a sink has one channel", e.shown())
	case o.toml:
		c := &lane{Channel: *Default[Channel](), origin: o.origin, drained: true}
		c.Name, lanes[o.channel] = o.channel, c
	default:
		o.fail(e, "no channel is named %s%s", e.shown(), cmp.Or(o.valueHint(e), suggest.Hint(o.channel, defined)))
	}
}

// checkClashes finds sources that need the same position file or port.
func checkClashes(sections []*section, sources []Source) {
	type socket struct {
		udp  bool
		port int
	}
	positions, ports := map[string]string{}, map[socket][]int{}
	for i, s := range sections {
		switch settings := sources[i].Settings.(type) {
		case *Taildir:
			if other, taken := positions[settings.PositionFile]; taken {
				s.fail(s.at("positionFile"), "the source %s uses %s too; give each source its own", other, settings.PositionFile)
			}
			positions[settings.PositionFile] = s.name
		case listening:
			syslog, _ := settings.(*Syslog)
			own := settings.listener()
			at := socket{syslog != nil && syslog.UDP, own.Port}
			for _, j := range ports[at] {
				other, _ := sources[j].Settings.(listening)
				if bind := other.listener().Bind; own.Port != 0 && (bind == own.Bind || bind == "0.0.0.0" || own.Bind == "0.0.0.0") {
					s.fail(s.at("port"), "the source %s listens on port %d too", sources[j].Name, own.Port)
				}
			}
			ports[at] = append(ports[at], i)
		}
	}
}

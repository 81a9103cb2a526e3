package inspect

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"flumetail/internal/config"
	"flumetail/internal/tlsconfig"
)

// Target says in a few words where a sink delivers.
func Target(settings config.SinkSettings) string {
	words := []string{settings.Type()}
	switch cfg := settings.(type) {
	case *config.AvroSink:
		words = append(words, cfg.Address())
		if cfg.TLS.Enabled {
			words = append(words, "TLS")
		}
		if cfg.Compression == config.Deflate {
			words = append(words, "deflate")
		}
	case *config.FileRoll:
		words = append(words, cfg.Directory)
	}
	return strings.Join(words, " ")
}

// origin says in a few words where a source reads. A command's arguments may hold a password.
func origin(settings config.SourceSettings) string {
	words := []string{settings.Type()}
	switch cfg := settings.(type) {
	case interface{ Address() string }:
		words = append(words, cfg.Address())
	case *config.Spooldir:
		words = append(words, cfg.Dir)
	}
	if ServerTLS(settings).Enabled {
		words = append(words, "TLS")
	}
	return strings.Join(words, " ")
}

// ServerTLS returns a source's TLS, which is not enabled if it can have none.
func ServerTLS(settings config.SourceSettings) config.ServerTLS {
	switch cfg := settings.(type) {
	case *config.AvroSource:
		return cfg.TLS
	case *config.HTTP:
		return cfg.TLS
	case *config.Syslog:
		return cfg.TLS
	}
	return config.ServerTLS{}
}

// CheckKeys loads every key store and trust store.
func CheckKeys(cfg *config.Config) error {
	var errs []error
	for _, s := range cfg.Sources {
		if _, err := tlsconfig.Server(ServerTLS(s.Settings)); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", s.Name, err))
		}
	}
	for _, k := range cfg.Sinks {
		if avro, ok := k.Settings.(*config.AvroSink); ok {
			if _, err := tlsconfig.Client(avro.TLS, avro.Hostname); err != nil {
				errs = append(errs, fmt.Errorf("sink %s: %w", k.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// outlet is a channel with all that drains it.
type outlet struct {
	durable bool
	sinks   []config.Sink
	groups  []config.Group
}

// drawRoutes draws the way from each source to its sinks, a line for each step.
func drawRoutes(cfg *config.Config) (lines []string) {
	outlets := map[string]*outlet{}
	for _, c := range cfg.Channels {
		outlets[c.Name] = &outlet{durable: c.Durable}
	}
	for _, k := range cfg.Sinks {
		outlets[k.Channel].sinks = append(outlets[k.Channel].sinks, k)
	}
	for _, g := range cfg.Groups {
		outlets[g.Channel].groups = append(outlets[g.Channel].groups, g)
	}
	for _, s := range cfg.Sources {
		lines = append(lines, drawRoute(s, outlets)...)
	}
	return lines
}

func drawRoute(s config.Source, outlets map[string]*outlet) []string {
	lines := []string{fmt.Sprintf("source %s (%s)", s.Name, origin(s.Settings))}
	for _, i := range s.Interceptors {
		lines = append(lines, fmt.Sprintf("   interceptor %s (%s)", i.Name, i.Settings.Type()))
	}
	for _, name := range s.Channels {
		kind := "memory"
		if outlets[name].durable {
			kind = "file"
		}
		lines = append(lines, fmt.Sprintf("-> channel %s (%s)%s", name, kind, condition(s.Selector, name)))
		lines = append(lines, outlets[name].draw()...)
	}
	if s.Selector.Type == config.Multiplexing && len(s.Selector.Default) == 0 {
		lines = append(lines, fmt.Sprintf("-> nowhere, for any other %s", s.Selector.Header))
	}
	return lines
}

func (o *outlet) draw() (lines []string) {
	alone := map[string]string{}
	for _, k := range o.sinks {
		alone[k.Name] = fmt.Sprintf("-> sink %s (%s)", k.Name, Target(k.Settings))
	}
	for _, g := range o.groups {
		how := "failover, in this order"
		if g.Processor == config.LoadBalance {
			how = "load_balance, " + string(g.Policy)
		}
		lines = append(lines, fmt.Sprintf("   -> group %s (%s)", g.Name, how))
		for _, name := range g.Sinks {
			lines = append(lines, "      "+alone[name])
			delete(alone, name)
		}
	}
	competing := len(alone)+len(o.groups) > 1
	for _, name := range slices.Sorted(maps.Keys(alone)) {
		lines = append(lines, "   "+alone[name])
	}
	if competing {
		lines = append(lines, "      each event goes to one of these, and order is not kept")
	}
	return lines
}

// condition says which events a selector gives to a channel, unless it is all of them.
func condition(s config.Selector, channel string) string {
	switch s.Type {
	case config.Replicating:
		if slices.Contains(s.Optional, channel) {
			return ", optional"
		}
	case config.LoadBalancing:
		return ", a share by " + string(s.Policy)
	case config.Multiplexing:
		var cases []string
		if values := valuesFor(s.Mapping, channel); values != "" {
			cases = append(cases, "if "+s.Header+" is "+values)
		}
		if slices.Contains(s.Default, channel) {
			cases = append(cases, "by default")
		}
		if values := valuesFor(s.OptionalMapping, channel); values != "" {
			cases = append(cases, "optional if "+s.Header+" is "+values)
		}
		if len(cases) == 0 {
			return ", never chosen"
		}
		return ", " + strings.Join(cases, "; ")
	}
	return ""
}

func valuesFor(mapping map[string][]string, channel string) string {
	values := slices.DeleteFunc(slices.Sorted(maps.Keys(mapping)), func(v string) bool { return !slices.Contains(mapping[v], channel) })
	return strings.Join(values, " or ")
}

package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"flumetail/internal/config"
	"flumetail/internal/route"
	"flumetail/internal/sink"
	"flumetail/internal/source"
	"flumetail/internal/statedir"
)

const (
	// checkFiles is how many files of one source the table shows.
	checkFiles = 20
	// typicalEvent is the size of a spooled log line, for an estimate of what a spool holds.
	typicalEvent = 250
)

// Report is what Check has found. The agent would not run as it should unless Errors is empty.
type Report struct {
	Agent      string       `json:"agent,omitempty"`
	Config     string       `json:"config,omitempty"`
	StateDir   string       `json:"stateDir,omitempty"`
	Routes     []string     `json:"routes,omitempty"`
	Sources    []FileReport `json:"sources,omitempty"`
	Collectors []Collector  `json:"collectors,omitempty"`
	Harmless   []string     `json:"harmless,omitempty"`
	NoEffect   []string     `json:"noEffect,omitempty"`
	Warnings   []string     `json:"warnings,omitempty"`
	Advice     []string     `json:"advice,omitempty"`
	Errors     []string     `json:"errors,omitempty"`
}

// FileReport is what a file source would read, and from where.
type FileReport struct {
	Name         string        `json:"name"`
	PositionFile string        `json:"positionFile,omitempty"`
	Note         string        `json:"note,omitempty"`
	Files        []source.File `json:"files"`
}

// Collector is the result of a handshake.
type Collector struct {
	Sink    string `json:"sink"`
	Address string `json:"address"`
	Error   string `json:"error,omitempty"`
}

// Check examines a configuration and what it refers to. With connect it also shakes
// hands with each collector.
func Check(ctx context.Context, in config.Input, stateDir string, connect bool) *Report {
	r := &Report{}
	cfg, warnings, err := config.Load(in)
	for _, warning := range warnings {
		switch {
		case warning.Harmless:
			r.Harmless = append(r.Harmless, warning.String())
		case warning.NoEffect:
			r.NoEffect = append(r.NoEffect, warning.String())
		default:
			r.Warnings = append(r.Warnings, warning.String())
		}
	}
	if r.fail("", err) {
		return r
	}
	in.Agent = cfg.Agent
	home, err := statedir.Locate(in, stateDir)
	if r.fail("", err) {
		return r
	}
	r.Agent, r.Config, r.StateDir = home.Agent, home.ConfigPath, home.StateDir
	r.Routes = drawRoutes(cfg)
	for _, s := range cfg.Sources {
		r.checkSource(home, cfg, s)
	}
	r.checkChannels(home, cfg)
	r.checkFolders(home, cfg)
	if !r.fail("", CheckKeys(cfg)) && connect {
		r.connect(ctx, cfg)
	}
	return r
}

// fail records each line of err as an error, and reports whether there was any.
func (r *Report) fail(prefix string, err error) bool {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			r.Errors = append(r.Errors, prefix+line)
		}
	}
	return err != nil
}

func (r *Report) checkSource(home route.Home, cfg *config.Config, s config.Source) {
	about := "source " + s.Name + ": "
	list := func(positionFile string) (files []source.File, ok bool) {
		files, note, err := readFiles(home, cfg, s)
		if r.fail(about, err) {
			return nil, false
		}
		r.Sources = append(r.Sources, FileReport{s.Name, positionFile, note, files})
		return files, true
	}
	switch settings := s.Settings.(type) {
	case *config.Taildir:
		files, ok := list(settings.PositionFile)
		matched := map[string]bool{}
		for _, f := range files {
			matched[f.Group] = true
		}
		for _, g := range settings.Groups {
			if ok && !matched[g.Name] {
				r.Warnings = append(r.Warnings, about+unmatched(g))
			}
		}
		if _, err := os.Stat(settings.PositionFile); errors.Is(err, fs.ErrNotExist) {
			r.Advice = append(r.Advice, about+"there is no position file to take over at "+settings.PositionFile+".\n"+
				"  If Flume has run here as another user or from another folder, set positionFile to the full path of its file.")
		}
	case *config.Spooldir:
		list("")
	case *config.Exec:
		r.adviseOnTail(home, s.Name, parseTail(settings))
		_, err := source.OpenExec(settings, source.Env{}) // finds the program, and starts nothing
		r.fail(about, err)
	}
}

func (r *Report) adviseOnTail(home route.Home, name string, tail tailCommand) {
	if !tail.follows {
		return
	}
	advice := "source " + name + ": tail cannot resume, so each restart skips or repeats lines.\n"
	if !tail.alone {
		advice += "  TAILDIR can, if the files are on this host and interceptors can do the rest of the command's work.\n"
	}
	positionFile := filepath.Join(home.StateDir, name+"-position.json")
	toml := strings.EqualFold(filepath.Ext(home.ConfigPath), ".toml")
	r.Advice = append(r.Advice, advice+"  The TAILDIR equivalent, in place of the source's type and command, is:\n"+
		tail.taildirKeys(home.Agent, name, positionFile, toml))
}

func (r *Report) checkChannels(home route.Home, cfg *config.Config) {
	r.fail("", route.CheckSpools(cfg, home))
	for _, c := range spools(home, cfg) {
		if c.Problem != "" {
			r.Errors = append(r.Errors, "channel "+c.Name+": "+c.Problem)
		} else if c.SpoolBytes > 0 {
			r.Advice = append(r.Advice, fmt.Sprintf("channel %s: the spool in %s holds %s (%s), to be sent first.",
				c.Name, c.SpoolDir, count(c.SpoolEvents, "event"), Size(c.SpoolBytes)))
		}
	}
	for _, c := range cfg.Channels {
		if holds := c.SpoolMaxBytes / typicalEvent; c.Durable && holds < int64(c.Capacity)/2 {
			r.Advice = append(r.Advice, fmt.Sprintf(
				"channel %s: capacity is %d events, but spoolMaxBytes (%s) holds about %d of %d bytes each.\n"+
					"  A full spool makes sources wait, and drops nothing. To hold as many as Flume did, set spoolMaxBytes = %.0f.",
				c.Name, c.Capacity, Size(c.SpoolMaxBytes), holds, typicalEvent, float64(c.Capacity)*typicalEvent))
		}
	}
}

func (r *Report) connect(ctx context.Context, cfg *config.Config) {
	errs := make([]error, len(cfg.Sinks))
	var probes sync.WaitGroup
	for i, k := range cfg.Sinks {
		probes.Go(func() { errs[i] = sink.Probe(ctx, k) })
	}
	probes.Wait()
	for i, k := range cfg.Sinks {
		if avro, ok := k.Settings.(*config.AvroSink); ok {
			collector := Collector{Sink: k.Name, Address: avro.Address()}
			if r.fail("sink "+k.Name+": ", errs[i]) {
				collector.Error = errs[i].Error()
			}
			r.Collectors = append(r.Collectors, collector)
		}
	}
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	var p page
	if r.Agent != "" {
		p.line("Agent:\t%s\nConfiguration:\t%s\nState folder:\t%s", r.Agent, r.Config, r.StateDir)
	}
	p.list("Routes", r.Routes)
	for _, s := range r.Sources {
		p.line("\nSource %s: %s, %s to send", s.Name, count(len(s.Files), "file"), Size(backlog(s.Files...)))
		if s.PositionFile != "" {
			p.line("  positionFile: %s\n  %s", s.PositionFile, s.Note)
		}
		p.files(s.Files, "START", checkFiles)
	}
	if len(r.Collectors) > 0 {
		p.line("\nCollectors")
	}
	for _, c := range r.Collectors {
		result := "ok"
		if c.Error != "" {
			result = "failed"
		}
		p.line("  %s\t%s\t%s", c.Sink, c.Address, result)
	}
	p.list("Tuning keys with no effect (harmless)", r.Harmless)
	p.list("Keys with no effect", r.NoEffect)
	p.list("Warnings", r.Warnings)
	p.list("Advice", r.Advice)
	p.list("Errors", r.Errors)
	if len(r.Errors) > 0 {
		p.line("\nFAILED: %s", count(len(r.Errors), "error"))
	} else {
		p.line("\nOK")
	}
	return p.writeTo(w)
}

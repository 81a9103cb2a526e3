package agent

import (
	"errors"
	"fmt"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/route"
	"flumetail/internal/sink"
	"flumetail/internal/source"
	"flumetail/internal/statedir"
)

// pipeline is the components of one configuration. Once started, it does not change.
type pipeline struct {
	*agent
	cfg      *config.Config
	sinkKeys stamp
	sinks    map[string]sink.Sink
	sources  map[string]*runner
	router   *route.Router
}

func (a *agent) newPipeline(cfg *config.Config) *pipeline {
	p := &pipeline{agent: a, cfg: cfg, sinks: map[string]sink.Sink{}, sources: map[string]*runner{}}
	for _, k := range cfg.Sinks {
		if avro, ok := k.Settings.(*config.AvroSink); ok {
			p.sinkKeys = append(p.sinkKeys, keyStamp(avro.TLS.TLS)...)
		}
	}
	return p
}

// open opens whatever is not open yet, or else closes what has not been started.
// The router comes last, because it begins to drain the spools at once.
func (p *pipeline) open() (err error) {
	err = p.openEnds(func(s config.Source) bool { return !p.Once || p.runsOnce(s) })
	if err != nil {
		return err
	}
	p.router, err = route.New(p.cfg, route.Env{
		Home: p.home, Sinks: p.sinks, Log: p.Log,
		SourceMetrics: p.metrics.Source, ChannelMetrics: p.metrics.Channel, SinkMetrics: p.metrics.Sink,
	})
	if err != nil {
		p.discard()
	}
	return err
}

// openEnds opens the sinks and the chosen sources, or else closes what has not been started.
func (p *pipeline) openEnds(chosen func(config.Source) bool) error {
	var errs []error
	for _, k := range p.cfg.Sinks {
		if p.sinks[k.Name] == nil {
			errs = append(errs, p.openSink(k))
		}
	}
	for _, s := range p.cfg.Sources {
		if p.sources[s.Name] == nil && chosen(s) {
			errs = append(errs, p.openSource(s))
		}
	}
	err := errors.Join(errs...)
	if err != nil {
		p.discard()
	}
	return err
}

func (p *pipeline) openSink(k config.Sink) error {
	opened, err := sink.Open(k, p.Log.With("sink", k.Name), p.metrics.Sink(k.Name))
	if err != nil {
		return fmt.Errorf("sink %s: %w", k.Name, err)
	}
	p.sinks[k.Name] = opened
	return nil
}

// openSource leaves a runner even if it fails.
func (p *pipeline) openSource(s config.Source) (err error) {
	env := statedir.SourceEnv(p.home, p.cfg, s.Name)
	env.Log, env.Metrics, env.Once = p.Log.With("source", s.Name), p.metrics.Source(s.Name), p.Once
	if cfg, ok := s.Settings.(*config.Spooldir); ok {
		env.Log.Info("opening", "spoolDir", cfg.Dir)
	}
	if p.sources[s.Name], err = newRunner(s.Settings, env, p.unsaved); err != nil {
		return fmt.Errorf("source %s: %w", s.Name, err)
	}
	return nil
}

// discard closes a pipeline that will not be started. Nothing in it has sent anything.
func (p *pipeline) discard() {
	for _, k := range p.sinks {
		_ = k.Close()
	}
	for name, r := range p.sources {
		if !r.started() {
			_ = r.source.Close()
			delete(p.sources, name)
		}
	}
}

func (p *pipeline) start() {
	for name, r := range p.sources {
		r.gate.open(p.router.Output(name))
		if !r.started() {
			r.start()
		}
	}
}

// stop ends everything but the sources that are also in keep. Those are left waiting
// at their shut gates, with all that they have sent acknowledged or spooled.
func (p *pipeline) stop(keep map[string]*runner) error {
	defer time.AfterFunc(source.StopGrace, p.router.Interrupt).Stop()
	ending := map[string]*runner{}
	for name, r := range p.sources {
		if keep[name] != r {
			ending[name] = r
			r.cancel()
		}
	}
	hurry := time.AfterFunc(hurryAfter, p.router.Hurry)
	for _, r := range ending {
		select {
		case <-r.done:
		case <-p.flush.Done(): // it is stuck, and must not keep the others from saving
		}
	}
	hurry.Stop()
	for name, r := range p.sources {
		if ending[name] == nil {
			r.gate.shut()
			p.router.MarkUnrepeatable(name)
		}
	}
	errs := []error{p.router.Close(p.flush)}
	for name, k := range p.sinks {
		if err := k.Close(); err != nil {
			errs = append(errs, fmt.Errorf("sink %s: %w", name, err))
		}
	}
	for name, r := range ending {
		if ended, _ := r.ended(); !ended {
			errs = append(errs, fmt.Errorf("source %s does not stop", name))
		} else if err := r.source.Close(); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

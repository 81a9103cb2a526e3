package agent

import (
	"fmt"
	"slices"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/source"
	"flumetail/internal/statedir"
)

// doomed reports whether closing the source now could lose the rest of a deleted file.
// One that does not answer, as in a runaway regex, is only helped by being closed.
func (r *runner) doomed() bool {
	tail, ok := r.source.(interface{ Doomed() bool })
	if !ok {
		return false
	}
	answer := make(chan bool, 1)
	go func() { answer <- tail.Doomed() }()
	select {
	case doomed := <-answer:
		return doomed
	case <-time.After(source.StopGrace):
		return false
	}
}

// adoptDoomed takes over the sources that hold the only handle to a deleted file. If
// one of them has to change, the reload must wait for it.
func (p *pipeline) adoptDoomed(old *pipeline) error {
	for name, r := range old.sources {
		if !r.doomed() {
			continue
		}
		stays := slices.ContainsFunc(p.cfg.Sources, func(s config.Source) bool { return s.Name == name && r.serves(s.Settings) })
		if !stays || !slices.Equal(r.env.Private, statedir.SourceEnv(p.home, p.cfg, name).Private) {
			p.awaited = r
			return fmt.Errorf("source %s is still sending a deleted file, which reopening it would lose; "+
				"the reload follows by itself once that file is safe", name)
		}
		p.sources[name] = r
	}
	return nil
}

// pauseAdopted shuts the gates of the file sources that next takes over, and makes all
// that they have sent safe: they would wait for ever for what a closed router still held.
// After an error they all go on as before.
func (p *pipeline) pauseAdopted(next *pipeline) error {
	var paused []string
	for name, r := range p.sources {
		if next.sources[name] != r || !readsFiles(r.settings) {
			continue
		}
		r.gate.shut()
		paused = append(paused, name)
		if err := p.router.Secure(p.flush, name); err != nil {
			for _, name := range paused {
				p.sources[name].gate.open(p.router.Output(name))
			}
			return fmt.Errorf("source %s is still sending a deleted file, and %w; make room for them, then reload again", name, err)
		}
	}
	return nil
}

package tailer

import (
	"sync"
	"time"

	"flumetail/checkpoint"
)

// saver writes the state, off the data path.
type saver struct {
	*Options
	store    *checkpoint.Store
	changed  chan struct{}
	stop     chan struct{}
	done     sync.WaitGroup
	failures int
	warned   time.Time
}

func (s *saver) run() {
	export := time.NewTimer(0)
	defer export.Stop()
	var notBefore time.Time
	for scheduled := true; ; {
		select {
		case <-s.stop:
			return
		case <-s.changed:
			if time.Now().Before(notBefore) {
				s.report(s.store.Save())
				if !scheduled {
					scheduled = true
					export.Reset(time.Until(notBefore) + s.PollInterval) // in case no more changes come
				}
				continue
			}
		case <-export.C:
		}
		began := time.Now()
		err := s.store.Export()
		s.report(err)
		// The export lists every file, so with very many it must come less often.
		const cheap = 50 * time.Millisecond
		notBefore = began.Add(max(s.ExportInterval, min(20*(time.Since(began)-cheap), 10*time.Second)))
		if scheduled = err != nil; scheduled {
			notBefore = time.Time{}
			export.Reset(time.Second)
		} else {
			export.Stop()
		}
	}
}

func (s *saver) report(err error) {
	s.OnSave(err)
	if err == nil {
		if s.failures > 0 {
			s.Log.Info("positions are being saved again", "failures", s.failures)
		}
		s.failures = 0
		return
	}
	if s.failures++; s.failures == 1 || time.Since(s.warned) >= time.Minute {
		s.warned = time.Now()
		s.Log.Error("cannot save positions; sending goes on, and a restart would repeat what was sent since the last save",
			"error", err, "failures", s.failures)
	}
}

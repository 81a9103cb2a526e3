package config

import (
	"strings"
	"time"
)

// excuse says why a real key has no effect.
type excuse struct {
	reason string
	// harmless is set if leaving the key in suggests no mistake, as when it tunes Flume's insides.
	harmless bool
}

// excuses maps each excuse to its keys, separated by spaces.
type excuses map[excuse]string

func needless(reason string) excuse  { return excuse{reason, true} }
func misplaced(reason string) excuse { return excuse{reason, false} }

// ignore keeps keys from being read. finish reports those that are set.
func (s *section) ignore(why excuse, keys string) {
	for key := range strings.FieldsSeq(keys) {
		s.inert[key] = why
	}
}

// overruled reports those of the keys that were read, if their effect has turned out to be none.
func (s *section) overruled(none bool, why excuse, keys string) {
	for key := range strings.FieldsSeq(keys) {
		if e := s.entries[key]; none && e != nil && e.text != "" && e.used && !e.failed {
			s.excuse(e, why)
		}
	}
}

func (l *loader) excuse(e *entry, why excuse) {
	problems := &l.warnings
	if why.harmless {
		problems = &l.harmless
	}
	problems.add(e, true, "has no effect: %s", why.reason)
}

// Limits of the sources, beyond which a key changes nothing.
const (
	slowestTaildirPoll = 500 * time.Millisecond
	leastSyslogLimit   = 1 << 20
)

// checkEffects reports the keys of a source that its other keys, or their own values, make pointless.
func (s *section) checkEffects(settings SourceSettings) {
	switch cfg := settings.(type) {
	case *Taildir:
		s.overruled(cfg.MaxBackoffSleep >= slowestTaildirPoll, needless("it can only shorten the poll of 500 ms"), "maxBackoffSleep")
	case *Spooldir:
		s.overruled(cfg.DeletePolicy == DeleteImmediate && cfg.TrackingPolicy == TrackByRename, needless("finished files are deleted"), "trackingPolicy")
	case *Syslog:
		s.overruled(cfg.EventSize <= min(cfg.MaxFrameBytes, leastSyslogLimit), needless("a message may have 1 MiB anyway"), "eventSize")
	}
}

func (s *section) checkTLSEffects(t *TLS) {
	s.overruled(true, needless("a store is recognised by its content"), "keystore-type truststore-type")
	s.overruled(t.Keystore == "", misplaced("there is no keystore"), "keystore-password key-file key-password")
}

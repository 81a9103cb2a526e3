package source

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/testkit"
)

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool outlasts one
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestWaitingRequestsHoldOnlyTheirBytes(t *testing.T) {
	const clients, events = 16, 200_000
	post := "[" + strings.Repeat("{},", events-1) + "{}]"
	for name, c := range map[string]struct {
		open    func(config.Listener, Env) (Source, error)
		request string
	}{
		"scribe": {
			func(l config.Listener, env Env) (Source, error) { return OpenScribe(&config.Scribe{Listener: l}, env) },
			sized(scribeCall + string(binary.BigEndian.AppendUint32(nil, events)) + strings.Repeat("\x00", events+1)),
		},
		"http": {
			func(l config.Listener, env Env) (Source, error) { return OpenHTTP(&config.HTTP{Listener: l}, env) },
			fmt.Sprintf("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(post), post),
		},
	} {
		t.Run(name, func(t *testing.T) {
			cfg, out := loopback(t), &fakeOutput{holding: true, forgetful: true}
			env := testEnv(out)
			start(t, c.open, cfg, env)
			before := liveHeap()
			for range clients {
				dial(t, cfg, c.request)
			}
			testkit.WaitFor(t, "every request", func() (all bool) {
				env.Metrics.EventsSafe.Add(1) // or on a slow machine the last would be refused as stalled
				out.with(func() { all = out.repeatable == clients*events })
				return all
			})
			const oneBatch = 8 << 20 // the last may not have been released yet
			if held, sent := liveHeap()-before, clients*len(c.request); held > 2*sent+oneBatch {
				t.Errorf("requests of %d bytes hold %d", sent, held)
			}
			for _, safe := range out.held {
				safe(events)
			}
		})
	}
}

func TestOnlyOneRequestIsDecodedWhileThereIsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &fakeOutput{full: make(chan struct{})}
		in, decoded, outcomes := newIntake(testEnv(out)), make(chan struct{}, 9), make(chan error, 9)
		request := func() {
			_, err := newAcker(in).deliver(t.Context(), func(b *event.Batch) error {
				decoded <- struct{}{}
				return threeEvents(b)
			})
			outcomes <- err
		}
		for range 3 {
			go request()
		}
		if time.Sleep(stallTimeout - time.Second); len(decoded) != 1 {
			t.Errorf("%d requests are decoded", len(decoded))
		}
		go request()
		if time.Sleep(2 * time.Second); len(outcomes) != 3 {
			t.Errorf("%d requests were answered in time", len(outcomes))
		}
		close(out.full)
		for _, want := range []error{errStalled, errStalled, errStalled, nil} {
			if err := <-outcomes; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}

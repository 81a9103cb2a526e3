package avrorpc

import (
	"context"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/testkit"
)

func TestRepliesAreMatchedBySerial(t *testing.T) {
	client, p := piped(t)
	outcomes := []<-chan error{start(t, client, span("a")), start(t, client, span("b")), start(t, client), start(t, client)}
	var serials []uint32
	for range outcomes {
		serial, _ := p.receive()
		serials = append(serials, serial)
	}
	p.reply(serials[2], statusUnknown)
	p.write(pack(serials[3], appendRemoteError(nil, "java.lang.Boom\n")))
	p.reply(serials[0], statusFailed)
	p.reply(serials[1], statusOK)
	wantError(t, <-outcomes[0], ErrRefused, "")
	testkit.Must(t, <-outcomes[1])
	wantError(t, <-outcomes[2], ErrRefused, "")
	wantError(t, <-outcomes[3], ErrRemote, `"java.lang.Boom\n"`)
	testkit.Must(t, client.Err())
}

func TestDoneWaitsForTheWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, p := piped(t)
		outcome := start(t, client, span(strings.Repeat("x", 1000)))
		synctest.Wait()
		p.reply(1, statusOK)
		if synctest.Wait(); len(outcome) > 0 {
			t.Fatal("done ran while the events were being written")
		}
		p.receive()
		testkit.Must(t, <-outcome)
	})
}

func TestBadRepliesFailEveryCallOnce(t *testing.T) {
	for name, c := range map[string]struct {
		reply []byte
		kind  error
	}{
		"unknown serial":   {pack(9, appendStatus(nil, statusOK)), ErrMalformed},
		"empty":            {pack(1, nil), ErrMalformed},
		"no status":        {pack(1, []byte{0, 0}), ErrMalformed},
		"unknown status":   {pack(1, appendStatus(nil, 3)), ErrMalformed},
		"trailing bytes":   {pack(1, []byte{0, 0, 0, 0}), ErrMalformed},
		"a 2 GB buffer":    {[]byte("\x00\x00\x00\x01\x00\x00\x00\x01\x7f\xff\xff\xff"), ErrTooLarge},
		"2 billion pieces": {[]byte("\x00\x00\x00\x01\x7f\xff\xff\xff"), ErrMalformed},
		"cut short":        {pack(1, appendStatus(nil, statusOK))[:14], ErrDisconnected},
	} {
		t.Run(name, func(t *testing.T) {
			client, p := piped(t)
			first, second := start(t, client, span("a")), start(t, client, span("b"))
			p.receive()
			p.receive()
			p.write(c.reply)
			_ = p.Close()
			<-client.Done()
			wantError(t, <-first, c.kind, "pipe: ")
			wantError(t, <-second, c.kind, "")
			wantError(t, client.Go(nil, nil), c.kind, "")
			if len(first)+len(second) > 0 {
				t.Fatal("done ran twice")
			}
		})
	}
}

func TestTheOldestCallTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, p := piped(t)
		time.Sleep(time.Hour) // idleness does not count
		first, second := start(t, client), start(t, client)
		go func() { _, _ = io.Copy(io.Discard, p) }()
		time.Sleep(19 * time.Second)
		p.reply(1, statusOK)
		testkit.Must(t, <-first)
		began, third := time.Now(), start(t, client)
		time.Sleep(10 * time.Second)
		p.reply(3, statusOK) // nor does a reply to a later call
		testkit.Must(t, <-third)
		wantError(t, <-second, ErrTimeout, "request-timeout")
		if waited := time.Since(began); waited != 20*time.Second {
			t.Fatal("waited", waited)
		}
	})
}

func TestAPeerThatNeverReadsTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := piped(t)
		wantError(t, client.AppendBatch(t.Context(), span("a")), ErrTimeout, "20s")
	})
}

func TestContextEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := piped(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantError(t, client.Ping(ctx), context.DeadlineExceeded, "")
		wantError(t, client.Err(), ErrClosed, "")
	})
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	client, p := piped(t)
	outcome := start(t, client, span("a"))
	client.Shutdown()
	wantError(t, client.Go(nil, nil), ErrClosed, "")
	serial, _ := p.receive()
	p.reply(serial, statusOK)
	<-client.Done()
	testkit.Must(t, <-outcome)
}

// pump makes calls from their own done, with window of them in flight.
func pump(t testing.TB, client *Client, events []Span, window, calls int) {
	var all sync.WaitGroup
	for range window {
		left := max(1, calls/window)
		var next func(error)
		next = func(err error) {
			if err == nil && left > 0 {
				left--
				if err = client.Go(events, next); err == nil {
					return
				}
			}
			if err != nil {
				t.Error(err)
			}
			all.Done()
		}
		all.Add(1)
		next(nil)
	}
	all.Wait()
}

func TestNothingIsAllocatedPerCall(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools")
	}
	address, _ := serve(t, new(Server))
	client, events := connect(t, new(Dialer), address), []Span{span("a"), span("b")}
	if allocs := testing.AllocsPerRun(2, func() { pump(t, client, events, 4, 2000) }); allocs > 100 {
		t.Fatal(allocs, "allocations in 2,000 calls, on both ends")
	}
}

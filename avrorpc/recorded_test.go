package avrorpc

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

// The files in testdata are what Java Flume sent. To record them again:
//
//	go test -tags interop -run Interop ./internal/sink -record
func recorded(t *testing.T, side string, test func(*testing.T, []byte)) {
	for _, version := range []string{"1.9.0", "1.11.0"} {
		data, err := os.ReadFile("testdata/flume-" + version + "." + side)
		testkit.Must(t, err)
		t.Run(version, func(t *testing.T) { test(t, data) })
	}
}

func TestRecordedRequests(t *testing.T) {
	recorded(t, "requests", func(t *testing.T, data []byte) {
		var got []string
		testkit.Must(t, new(Server).ServeConn(t.Context(), playback{in: bytes.NewReader(data)}, func(_ context.Context, events []Span) error {
			got = append(got, bodies(events)...)
			return nil
		}))
		if !slices.Equal(got, []string{"one", "\x00\xff\n", strings.Repeat("three ", 2000)}) {
			t.Fatalf("got %.20q", got)
		}
	})
}

func TestRecordedReplies(t *testing.T) {
	recorded(t, "replies", func(t *testing.T, data []byte) {
		s := newStream(playback{in: bytes.NewReader(data)}, 64, 64)
		testkit.Must(t, shakeHands(s))
		client, p := piped(t)
		accepted, refused := start(t, client), start(t, client)
		p.receive()
		p.receive()
		_, err := s.in.WriteTo(p)
		testkit.Must(t, err)
		testkit.Must(t, <-accepted)
		wantError(t, <-refused, ErrRefused, "")
	})
}

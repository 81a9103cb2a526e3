package agent

import (
	"context"
	"os"
	"slices"
	"time"

	"flumetail/internal/config"
)

const (
	// settleTime is how long a changed configuration must stay as it is before it is
	// loaded: the first part of a file can be valid, and wrong.
	settleTime = 2 * time.Second
	// midLineSettleTime is for a file that ends in mid-line, as a stalled copy does.
	midLineSettleTime = 30 * time.Second
)

// stamp is the state of some files. An entry is nil unless its file is a regular one.
type stamp []os.FileInfo

func stampOf(paths ...string) stamp {
	s := make(stamp, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			os.SameFile(info, info) // Windows reads the file's id only at the first comparison
			s[i] = info
		}
	}
	return s
}

func (s stamp) equal(other stamp) bool {
	return slices.EqualFunc(s, other, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
	})
}

// keyStamp covers the files behind a component's TLS, which a reload reads again if they changed.
func keyStamp(tls config.TLS) stamp {
	if !tls.Enabled {
		return nil
	}
	return stampOf(tls.Keystore, tls.KeyFile, tls.Truststore)
}

// watch looks at the files every interval until ctx ends, and sends each state
// that differs from the last one and has settled.
func watch(ctx context.Context, paths []string, last stamp, interval time.Duration, changed chan<- stamp) {
	previous, wait := last, interval
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		now := stampOf(paths...)
		wait = interval
		switch {
		case now.equal(last):
		case !now.equal(previous):
			wait = settleTime
			if slices.ContainsFunc(paths, endsMidLine) {
				wait = midLineSettleTime
			}
		default:
			select {
			case changed <- now:
				last = now
			case <-ctx.Done():
			}
		}
		previous = now
	}
}

func endsMidLine(path string) bool {
	if stampOf(path)[0] == nil {
		return false // reading a pipe would block
	}
	text, _ := os.ReadFile(path) // loading it reports the error
	return len(text) > 0 && text[len(text)-1] != '\n'
}

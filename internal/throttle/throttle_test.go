package throttle

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		fail := func(wantFailures int, wantLog bool) {
			t.Helper()
			if failures, log := throttle.Fail(); failures != wantFailures || log != wantLog {
				t.Fatalf("got %d, %v", failures, log)
			}
		}
		fail(1, true)
		time.Sleep(Interval - time.Second)
		fail(2, false)
		time.Sleep(time.Second)
		fail(3, true)
		fail(4, false)
		if first, second := throttle.Recover(), throttle.Recover(); first != 4 || second != 0 {
			t.Fatalf("got %d, then %d", first, second)
		}
		fail(1, true)
	})
}

package source

import (
	"strconv"
	"testing"
	"testing/synctest"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func TestSeqOnceReturnsWhenAllIsSafe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &fakeOutput{holding: true}
		env := testEnv(out)
		env.Once = true
		want := make([]string, maxBatchLines+2)
		for i := range want {
			want[i] = strconv.Itoa(i)
		}
		s, err := OpenSeq(&config.Seq{TotalEvents: int64(len(want))}, env)
		testkit.Must(t, err)
		done := make(chan error, 1)
		go func() { done <- s.Run(t.Context()) }()
		synctest.Wait()
		out.expect(t, want...)
		out.confirm(1)
		if synctest.Wait(); len(done) > 0 {
			t.Fatal("returned before the last event was safe")
		}
		out.confirm(2)
		testkit.Must(t, <-done)
	})
}

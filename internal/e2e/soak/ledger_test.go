//go:build soak && linux

package soak

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

// A ledger records each time that a collector received a line from one agent.
type ledger struct {
	receipts  map[lineID][]receipt
	excuses   []period
	replays   int // by a collector's own channel
	torn      int
	firstTorn string
}

type lineID struct{ writer, n int }

type receipt struct {
	millis int64
	id     uint64
}

type period struct{ from, to time.Time }

var idSeed = maphash.MakeSeed()

func (l *ledger) book(e Event) {
	var id lineID
	millis, err := strconv.ParseInt(e.Headers["timestamp"], 10, 64)
	if n, _ := fmt.Sscan(e.Body, &id.writer, &id.n); err != nil || n != 2 || id.n < 0 || e.Body != line(id.writer, id.n) {
		l.torn++
		l.firstTorn = cmp.Or(l.firstTorn, e.Body)
		return
	}
	if l.receipts == nil {
		l.receipts = map[lineID][]receipt{}
	}
	if r := (receipt{millis, maphash.String(idSeed, e.Headers["id"])}); slices.Contains(l.receipts[id], r) {
		l.replays++
	} else {
		l.receipts[id] = append(l.receipts[id], r)
	}
}

// excuse allows a repeat of whatever a collector received from then until now.
func (l *ledger) excuse(since time.Time) {
	l.excuses = append(l.excuses, period{since.Add(-*slack), time.Now().Add(*slack)})
}

func (l *ledger) excused(r receipt) bool {
	at := time.UnixMilli(r.millis)
	return slices.ContainsFunc(l.excuses, func(p period) bool { return !at.Before(p.from) && !at.After(p.to) })
}

func (l *ledger) lost(written []int) (lost []lineID) {
	for writer, lines := range written {
		for n := range lines {
			if id := (lineID{writer, n}); len(l.receipts[id]) == 0 {
				lost = append(lost, id)
			}
		}
	}
	return lost
}

func (l *ledger) judge(t *testing.T, agent string, written []int) {
	repeats, needless, example := 0, 0, ""
	for id, receipts := range l.receipts {
		slices.SortFunc(receipts, func(a, b receipt) int { return cmp.Compare(a.millis, b.millis) })
		for i, r := range receipts[:len(receipts)-1] {
			if repeats++; !l.excused(r) {
				needless++
				example = fmt.Sprintf("line %d of writer %d, received at %s and again %d ms later",
					id.n, id.writer, time.UnixMilli(r.millis).Format("15:04:05.000"), receipts[i+1].millis-r.millis)
			}
		}
	}
	lost := l.lost(written)
	t.Logf("%s: %d lines arrived, %d lost, %d torn, %d repeated, %d of those beyond the guarantee; collectors replayed %d",
		agent, len(l.receipts), len(lost), l.torn, repeats, needless, l.replays)
	if len(lost) > 0 {
		t.Errorf("%s LOST lines, from %+v to %+v", agent, lost[0], lost[len(lost)-1])
	}
	if l.torn > 0 {
		t.Errorf("%s sent TORN lines, first %q", agent, l.firstTorn)
	}
	if needless > 0 {
		t.Errorf("%s REPEATED lines with no fault to explain it, such as %s", agent, example)
	}
}

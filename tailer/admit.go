package tailer

import (
	"cmp"
	"slices"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// admit tracks the entries that no known file accounts for, oldest first.
func (t *Tailer) admit(listings []*listing) {
	var newcomers []*file
	for _, l := range listings {
		newcomers = append(newcomers, t.newcomersIn(l)...)
	}
	slices.SortFunc(newcomers, func(a, b *file) int {
		if order := cmp.Or(compareBools(a.live(), b.live()), a.trial.modTime.Compare(b.trial.modTime)); order != 0 {
			return order
		}
		return compareSuffixes(base(a.path), base(b.path))
	})
	first := map[inode.ID]*file{}
	for _, f := range newcomers {
		if other := first[f.id]; other == nil || f.matched && !other.matched || f.live() && !other.live() {
			first[f.id] = f
		}
	}
	for _, f := range newcomers {
		if first[f.id] != f {
			f.series.folder.emptied = append(f.series.folder.emptied, f.series)
			continue
		}
		t.keys++
		f.key = t.keys
		t.track(f, f.series, f.trial.modTime.UnixNano())
		if l := listings[0]; l.raced && f.prev != nil && f.live() && !t.Once {
			f.trial.racedScan, l.awaited = t.scans, true
		}
		if t.look(f) && t.starting {
			t.startNewcomer(f)
		}
	}
}

func (t *Tailer) newcomersIn(l *listing) []*file {
	entries := slices.DeleteFunc(l.entries, func(e entry) bool { return e.claimed })
	logs := t.newRegistry(l.folder, entries)
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		known := t.byID[e.info.ID]
		return known != nil && known.sighted == t.scans // another link to it
	})
	for i := range entries {
		logs.assign(&entries[i])
	}
	logs.settleGuests(entries)
	newcomers := make([]*file, len(entries))
	for i, e := range entries {
		f := &file{
			role: checkpoint.Newcomer, group: e.group, name: e.name, matched: e.matched, folder: l.folder,
			id: e.info.ID, path: e.path, size: e.info.Size, sighted: t.scans, series: e.series,
		}
		f.trial, newcomers[i] = t.openTrial(f, &e), f
	}
	return newcomers
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

package tailer

import (
	"cmp"
	"slices"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// admit tracks the entries that no known file accounts for, oldest first.
func (t *Tailer) admit(d *folder, l *listing) {
	entries := slices.DeleteFunc(l.entries, func(e entry) bool { return e.claimed })
	logs := t.newRegistry(d, entries)
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		known := t.byID[e.info.ID]
		return known != nil && known.sighted == t.scans // another link to it
	})
	for i := range entries {
		logs.assign(&entries[i])
	}
	logs.settleGuests(entries)
	newcomers := make([]*file, 0, len(entries))
	for _, e := range entries {
		f := &file{
			role: checkpoint.Newcomer, group: e.group, name: e.name, matched: e.matched, folder: d,
			id: e.info.ID, path: e.path, size: e.info.Size, sighted: t.scans, series: e.series,
		}
		f.trial = t.openTrial(f, &e)
		newcomers = append(newcomers, f)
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
		if l.raced && f.prev != nil && f.live() && !t.Once {
			f.trial.racedScan, l.awaited = t.scans, true
		}
		if t.look(f) && t.starting {
			t.startNewcomer(f)
		}
	}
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

package tailer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// resume tracks the files of the previous run, and scans for them.
func (t *Tailer) resume(state checkpoint.State) error {
	if state.Origin == checkpoint.Damaged && t.SkipToEnd {
		return fmt.Errorf("%w; with skipToEnd it is not clear where to start: "+
			"remove that file to skip what the logs hold now, or unset skipToEnd to send it all again", state.Damage)
	}
	t.origin, t.since = state.Origin, state.Saved
	switch state.Origin {
	case checkpoint.Own:
		t.since = t.since.Add(-evidenceTime) // files may have come just before the save, unseen
	case checkpoint.Fresh, checkpoint.Damaged:
		t.since = t.now
	}
	for _, group := range t.Groups {
		byFlume := state.Origin == checkpoint.Imported && state.Groups == nil
		t.fresh = append(t.fresh, !byFlume && !slices.Contains(state.Groups, group.Name))
		for _, p := range group.Patterns {
			t.folder(p.Dir)
		}
	}
	missed := map[*file]time.Time{}
	for _, r := range state.Records {
		t.keys = max(t.keys, r.Key)
		if f := t.restore(r); f != nil && r.Gone != 0 {
			missed[f] = time.Unix(0, r.Gone)
		}
	}
	t.starting = true
	t.scanFolders()
	t.starting = false
	for f, began := range missed {
		if f.loss != nil {
			f.loss.began = began
		}
	}
	return nil
}

// restore tracks a recorded file, unless no pattern asks for it any more.
func (t *Tailer) restore(r checkpoint.Record) *file {
	dir, name := split(r.Name)
	d := t.folder(dir)
	group, ok := 0, false
	if d != nil {
		group, ok = d.match(name)
	}
	if !ok { // its folder may only be spelled differently now
		r.Matched = false
		if d, group, ok = t.respell(dir, name); !ok {
			return nil
		}
		r.Name = join(d.path, name)
	}
	if t.excluded(r.Name) {
		return nil
	}
	f := &file{
		key: r.Key, role: r.Role, copy: r.Copy, group: group, id: r.ID, flume: r.Inode, name: r.Name, matched: r.Matched, path: r.Name, folder: d,
		size: r.Size, gzipSize: r.Gzip, modTime: r.ModTime, lead: r.Lead, head: r.Head, seen: r.Seen,
		read: r.Offset, safe: r.Offset, tail: r.Tail, safeTail: r.Tail,
		aged: max(0, t.now.Sub(time.Unix(0, r.ModTime))),
	}
	if r.Path != "" {
		f.path = r.Path
	}
	home := d
	if r.Log != "" {
		if dir, name = split(r.Log); dir != "" {
			home = cmp.Or(t.folder(dir), d)
		}
		d.addGuest(f)
	}
	t.track(f, home.seriesNamed(name), f.modTime)
	if f.flume != "" {
		t.byFlume[f.flume] = f
	}
	if f.role == checkpoint.Newcomer {
		f.trial, t.undecided[f] = &trial{since: t.now, wanted: true, vouched: r.Matched}, struct{}{}
	} else {
		t.byLead[f.lead] = f
	}
	if f.flume == "" && f.id == (inode.ID{}) { // it had gone already
		lastPath := f.path
		t.bind(f, f.id, "")
		t.lose(f, r.Truncated)
		f.path, f.loss.id = lastPath, r.FormerID
	}
	return f
}

func (t *Tailer) respell(dir, name string) (*folder, int, bool) {
	was, err := inode.StatPath(dir)
	for _, group := range t.Groups {
		for _, p := range group.Patterns {
			d := t.folder(p.Dir)
			if g, ok := d.match(name); ok && err == nil {
				if is, err := inode.StatPath(p.Dir); err == nil && is.ID == was.ID {
					return d, g, true
				}
			}
		}
	}
	return nil, 0, false
}

// startNewcomer applies SkipToEnd to a file that has no position at the start.
func (t *Tailer) startNewcomer(f *file) {
	// Flume had an entry for every file that it knew of.
	unknownToFlume := t.origin == checkpoint.Imported && f.modTime < t.since.UnixNano() && f.trial.replaces == nil
	if !t.SkipToEnd || !f.matched || f.size == 0 || !f.trial.preexisting && !unknownToFlume {
		return
	}
	if f.trial.compression != "" {
		t.decide(f, checkpoint.Ignored)
		return
	}
	unit := int64(f.splitter.Unit())
	for end, length := f.size-f.size%unit, int64(4<<10); end > f.trial.start; end, length = end-length, readSize {
		length = min(length, end)
		data, err := f.readAt(t.buffer(int(length)), end-length)
		if !t.check(f, err) {
			return
		}
		if lineEnd := f.splitter.LastEnd(data); lineEnd > 0 {
			f.trial.start = end - length + int64(lineEnd)
			t.decide(f, checkpoint.Followed)
			return
		}
	}
}

package tailer

import "flumetail/checkpoint"

// takeOver returns the file that Flume's position file has for an entry. With
// no content to go by, it takes the inode under the same name, or under that of a generation.
func (t *Tailer) takeOver(e *entry) *file {
	if len(t.byFlume) == 0 {
		return nil
	}
	f := t.byFlume[e.info.ID.Flume()]
	if f == nil {
		return nil
	}
	handle, err := t.openFile(e.path)
	if err != nil {
		return t.adopt(f, e, e.matched && e.name == f.name)
	}
	defer handle.Close()
	var start, last [16]byte
	n, _ := handle.ReadAt(start[:], 0)
	if compression(start[:n]) != "" {
		if f.read != e.info.Size || e.name != f.name {
			return nil
		}
		f.role = checkpoint.Ignored // Flume has sent it, as it was
		if compression(start[:n]) == "gzip" {
			f.gzipSize = e.info.Size
		}
		return t.adopt(f, e, true)
	}
	if e.matched && e.name == f.name {
		return t.adopt(f, e, true)
	}
	_, err = handle.ReadAt(last[:1], f.read-1)
	sameSeries := seriesOf(base(e.path), func(live string) bool { return live == base(f.name) }) == seriesOf(base(f.name), func(string) bool { return false })
	return t.adopt(f, e, (sameSeries || e.name == f.name) && (f.read == 0 || err == nil && last[0] == '\n'))
}

func (t *Tailer) adopt(f *file, e *entry, fits bool) *file {
	if !fits || e.info.Size < f.read {
		return nil
	}
	delete(t.byFlume, f.flume)
	if f.flume = ""; e.matched && e.name == f.name {
		t.bind(f, e.info.ID, e.path)
		f.moved, f.matched, f.loss = true, true, nil // has it looked at
	} else {
		t.bind(f, e.info.ID, f.path)
	}
	return f
}

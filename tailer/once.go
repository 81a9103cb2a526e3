package tailer

import (
	"errors"
	"fmt"
	"slices"

	"flumetail/checkpoint"
)

// finished reports whether all that can be sent without waiting for a writer is safe.
func (t *Tailer) finished() bool {
	if t.flying > 0 || t.turns.len()+t.urgentTurns.len()+len(t.staleFolders) > 0 {
		return false
	}
	for f := range t.active {
		if f.loss == nil && f.failure == nil && f.counted() && f.position() < f.dataEnd() && t.willFlush(f) {
			return false
		}
	}
	return true
}

// willFlush reports whether the rest of a file will be sent within a few seconds.
func (t *Tailer) willFlush(f *file) bool {
	if f.role == checkpoint.Newcomer && f.trial.broken {
		return false
	}
	return f.role == checkpoint.Newcomer && f.trial.hasLine || f.present() && (!f.started || t.readable(f)) ||
		f.stall.atGap() && !f.stall.searched || f.aged+quietTime >= t.IdleTimeout || f.deleted ||
		t.Multiline != nil && f.present() && f.stall.flush < flushRecord && min(t.Multiline.timeout(), t.IdleTimeout)-f.aged <= evidenceTime
}

// leftovers tells of what a single pass could not send.
func (t *Tailer) leftovers() error {
	var errs []error
	for _, f := range slices.Clone(t.files) {
		switch {
		case f.loss != nil && !f.loss.unmounted:
			t.reportLoss(f, f.read, f.dataEnd())
			f.size = f.read
			if t.touch(f); t.overdue(f) {
				t.forget(f)
			}
		case !f.counted():
		case f.failure != nil:
			errs = append(errs, fmt.Errorf("read %q: %w", f.where(), f.failure.err))
		case f.role == checkpoint.Newcomer && f.trial.broken:
			errs = append(errs, fmt.Errorf("%q is an incomplete or damaged gzip file", f.where()))
		case f.position() < f.dataEnd():
			t.Log.Warn("the end of a file is not sent: its last line or record is still being written",
				"file", f.where(), "bytes", f.dataEnd()-f.position())
		}
	}
	for _, d := range t.folders {
		if d.problems[d.path] {
			errs = append(errs, fmt.Errorf("the folder %q cannot be listed", d.path))
		}
	}
	return errors.Join(errs...)
}

package tailer

import (
	"slices"
	"time"

	"flumetail/checkpoint"
)

// Equal content does not make a copy: short logs of two runs are often the same.
// Names and times must also tell one of the stories below, of a newcomer n and a file f that has gone.

// mayBeWholeCopy judges an n that has all that f was seen to hold.
func mayBeWholeCopy(n, f *file) bool {
	together := cameAsItWent(n, f)
	long := f.size >= markLen
	alone := n.prev == nil && n.next == nil // not the next generation of some log
	switch {
	case n.hasIDOf(f) && (n.rotatedIn(f.series) || together && (alone || n.series != f.series && !n.beginsLikeItsLog())): // it is f, whose id was not trusted
		return true
	case n.generationOf(f): // copied or compressed by a rotation
		sameSize := !n.trial.measured || n.size == f.size // f may be a copy itself, and logrotate gives its gzip the log's time
		return n.trial.wanted || n.modTime+int64(timeSlack) >= f.modTime || n.gzipSize > 0 && sameSize
	case n.name == f.name: // saved by an editor, or restored
		return together || long || n.modTime == f.modTime
	}
	return together && long && alone && f.role == checkpoint.Followed // moved from another file system
}

func (f *file) beginsLikeItsLog() bool {
	return slices.ContainsFunc(f.neighbours(), func(other *file) bool { return other.lead == f.lead })
}

// cameAsItWent reports whether n may have appeared at the moment when f disappeared.
func cameAsItWent(n, f *file) bool {
	if f.loss == nil {
		return n.trial.since.Sub(f.changed) < quietTime
	}
	// A start sees both at once. If f was missed before it, the time of n must tell.
	if f.loss.fromEarlierRun() && time.Unix(0, n.modTime).Sub(f.loss.began) >= quietTime {
		return false
	}
	return n.trial.since.Sub(f.loss.since) < quietTime
}

// mayBeEarlierCopy judges an n that lacks the last bytes that f was seen to hold.
func mayBeEarlierCopy(n, f *file) bool {
	reachesOffset := n.size >= f.read
	switch {
	case n.name == f.name && n.matched && !f.young() && reachesOffset: // restored from a backup
		return true
	case !n.generationOf(f):
		return false
	case f.loss == nil: // the two can still be compared
		return n.trial.wanted
	case reachesOffset && f.read > 2*markLen: // the bytes before the offset will tell
		return true
	case reachesOffset && n.gzipSize > 0 && cameAsItWent(n, f): // a compressor need not keep the time
		return true
	}
	return n.modTime <= f.modTime // copytruncate under a writer that went on
}

// overwrote reports whether f is the new content of a file that was truncated.
func (f *file) overwrote(old *file) bool {
	return f.hasIDOf(old) && old.loss.truncated && f.gzipSize == 0
}

func (f *file) hasIDOf(lost *file) bool { return lost.loss != nil && lost.loss.id == f.id }

// keepsPlaceOf reports whether f has the id of a lost file, under that one's name
// or an older one. A new generation that reuses the id gets a newer name.
func (f *file) keepsPlaceOf(lost *file) bool {
	return f.hasIDOf(lost) && f.gzipSize == lost.gzipSize && lost.path != "" && compareSuffixes(base(lost.path), base(f.path)) >= 0
}

func (f *file) rotatedIn(s *series) bool { return f.series == s && !f.live() }

// generationOf reports whether a rotation may have made f of the original. Of two
// plain files that both match under rotated names, each is a generation of its own.
func (f *file) generationOf(original *file) bool {
	truncated := original.loss != nil && original.loss.truncated
	wasRotated := original.series.isRotatedName(original.name)
	return f.matched && f.folder == original.folder && derivesFrom(base(f.name), base(original.name)) ||
		f.rotatedIn(original.series) && (truncated || !wasRotated || !f.matched || f.gzipSize > 0 || original.gzipSize > 0)
}

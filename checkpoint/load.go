package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"flumetail/inode"
)

// Origin says where the positions at a start come from.
type Origin int

// The origins of a State.
const (
	Fresh    Origin = iota // there is no position file
	Own                    // our state
	Imported               // a position file that Flume wrote or a person edited
	Damaged                // a position file that cannot be used, and no state
)

// State is what is known at a start.
type State struct {
	Origin Origin
	// Damage says what could not be read. If Origin is not Damaged, the other file made up for it.
	Damage error
	// Records is ordered by Key.
	Records []Record
	// Groups lists the file groups of the previous run, if that was ours.
	Groups []string
	// Saved is when the positions were written.
	Saved time.Time

	onDisk string // the checksum of the position file
}

// Load reads the state that goes with a position file. It changes nothing and takes no lock.
func Load(positionFile string) (State, error) {
	positionFile = followLinks(positionFile)
	head, records, errState := loadOwn(positionFile)
	hasState := errState == nil
	if errors.Is(errState, fs.ErrNotExist) {
		errState = nil
	} else if unreadable := new(fs.PathError); errors.Is(errState, ErrTooNew) || errors.As(errState, &unreadable) {
		return State{}, errState
	}
	own := State{Origin: Own, Records: records, Groups: head.Groups, Saved: head.Saved}

	export, err := os.ReadFile(positionFile)
	if errors.Is(err, fs.ErrNotExist) {
		if hasState && head.Exported == "" { // a crash came before the first export
			return own, nil
		}
		return State{Origin: Fresh}, nil
	} else if err != nil {
		return State{}, err
	}
	own.onDisk = checksum(export)
	if hasState && (own.onDisk == head.Exported || own.onDisk == head.Exporting) {
		return own, nil
	}

	positions, err := decodePositions(export)
	if err != nil {
		own.Damage = errors.Join(fmt.Errorf("%q is empty or damaged: %w", positionFile, err), errState)
		if !hasState {
			own.Origin = Damaged
		}
		return own, nil
	}
	info, err := inode.StatPath(positionFile)
	if err != nil {
		return State{}, err
	}
	own.Origin, own.Damage, own.Saved = Imported, errState, info.ModTime
	own.Records = takeOver(positions, records, info.ModTime)
	return own, nil
}

// loadOwn reads the full state and applies the recent changes.
func loadOwn(positionFile string) (header, []Record, error) {
	head, records, err := readState(positionFile + stateSuffix)
	if err != nil {
		return header{}, nil, err
	}
	recent, changed, err := readState(positionFile + recentSuffix)
	if errors.Is(err, fs.ErrNotExist) || err == nil && recent.Serial != head.Serial {
		return head, records, nil
	} else if err != nil {
		return header{}, nil, err
	}
	outdated := map[uint64]bool{}
	for _, key := range recent.Removed {
		outdated[key] = true
	}
	for _, r := range changed {
		outdated[r.Key] = true
	}
	records = append(slices.DeleteFunc(records, func(r Record) bool { return outdated[r.Key] }), changed...)
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.Key, b.Key) })
	return recent, records, nil
}

// takeOver turns Flume's entries into records. Of our own it keeps those that
// agree with an entry, and the rotated files that no entry could describe.
func takeOver(positions []position, own []Record, written time.Time) []Record {
	entries := map[string]position{}
	for _, p := range positions {
		entries[p.Inode.String()+p.File] = p
	}
	var records []Record
	var key uint64
	for _, r := range own {
		key = max(key, r.Key)
		ours, _ := r.position()
		name := ours.Inode.String() + ours.File
		theirs, listed := entries[name]
		if !listed && !r.Matched || listed && theirs.Pos == ours.Pos {
			records = append(records, r)
			delete(entries, name)
		}
	}
	for _, p := range positions {
		if _, left := entries[p.Inode.String()+p.File]; left {
			key++
			records = append(records, Record{
				Key: key, Inode: p.Inode.String(), Name: p.File, Matched: true,
				Offset: p.offset(), Size: p.offset(), ModTime: written.UnixNano(),
			})
		}
	}
	return records
}

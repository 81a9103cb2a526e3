package checkpoint

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

// Store saves records. Update is cheap and may be called at any time; Save,
// Export and Close write, and are for one goroutine at a time.
type Store struct {
	// Hook sees each step of every write.
	Hook Hook

	positionFile string
	unlock       func() error

	mu      sync.Mutex
	updates map[uint64]*Record // guarded by mu; nil removes

	head    header          // with no serial, the next write is a full one
	records []*Record       // ordered by Key
	recent  map[uint64]bool // keys changed since the last full write
	unsaved bool
	stale   bool // the position file may be behind
}

// Open locks a position file against a second agent and loads its state. The
// store starts empty: it holds what the caller passes to Update, with the names
// of the file groups that it follows.
func Open(positionFile string, groups []string) (*Store, State, error) {
	positionFile = followLinks(positionFile)
	unlock, err := Lock(positionFile + lockSuffix)
	if err != nil {
		return nil, State{}, err
	}
	state, err := Load(positionFile)
	if err != nil {
		return nil, State{}, errors.Join(err, unlock())
	}
	return &Store{
		positionFile: positionFile,
		unlock:       unlock,
		head:         header{Groups: groups, Exported: state.onDisk},
		unsaved:      true,
		stale:        true,
	}, state, nil
}

// Update changes and removes records. A write has all of an update or none of it.
func (s *Store) Update(changed []Record, removed []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.updates == nil {
		s.updates = map[uint64]*Record{}
	}
	for _, r := range changed {
		s.updates[r.Key] = &r
	}
	for _, key := range removed {
		s.updates[key] = nil
	}
}

func (s *Store) applyUpdates() {
	s.mu.Lock()
	updates := s.updates
	s.updates = nil
	s.mu.Unlock()
	var added []*Record
	var removed []int
	for key, r := range updates {
		switch at, found := s.find(key); {
		case !found && r == nil, found && r != nil && *r == *s.records[at]:
			continue
		case !found:
			added = append(added, r)
		case r == nil:
			removed = append(removed, at)
		default:
			s.records[at] = r
		}
		if s.recent != nil {
			s.recent[key] = true
		}
		s.unsaved, s.stale = true, true
	}
	if len(added)+len(removed) > 0 {
		for _, at := range removed {
			s.records[at] = nil
		}
		s.records = append(slices.DeleteFunc(s.records, func(r *Record) bool { return r == nil }), added...)
		slices.SortFunc(s.records, func(a, b *Record) int { return cmp.Compare(a.Key, b.Key) })
	}
}

func (s *Store) find(key uint64) (at int, found bool) {
	return slices.BinarySearchFunc(s.records, key, func(r *Record, key uint64) int { return cmp.Compare(r.Key, key) })
}

// Save makes the state durable, if it has changed. A failure leaves the last good state.
func (s *Store) Save() error {
	s.applyUpdates()
	return s.save()
}

func (s *Store) save() error {
	if !s.unsaved {
		return nil
	}
	// Writing only the changes keeps the cost with the activity and not with the number of files.
	const few = 256
	full := s.head.Serial == "" || len(s.records) <= few || len(s.recent) > len(s.records)/4
	head, suffix := s.head, recentSuffix
	head.Saved = time.Now().UTC()
	var records []*Record
	if full {
		s.head.Serial = "" // a failed write may or may not have replaced the file
		head.Serial, suffix, records = rand.Text(), stateSuffix, s.records
	} else {
		records, head.Removed = s.changes()
	}
	if err := s.Hook.writeFrom(s.positionFile+suffix, func(file io.Writer) error { return encodeState(file, head, records) }); err != nil {
		return err
	}
	if full {
		s.head.Serial, s.recent = head.Serial, map[uint64]bool{}
		_ = os.Remove(s.positionFile + recentSuffix) // its serial has made it void
	}
	s.unsaved = false
	return nil
}

func (s *Store) changes() (changed []*Record, removed []uint64) {
	for _, key := range slices.Sorted(maps.Keys(s.recent)) {
		if at, found := s.find(key); found {
			changed = append(changed, s.records[at])
		} else {
			removed = append(removed, key)
		}
	}
	return changed, removed
}

// Export saves the state and then, if it is behind, Flume's position file.
func (s *Store) Export() error {
	s.applyUpdates()
	if !s.stale {
		return s.save()
	}
	export, err := encodePositions(s.records)
	if err != nil {
		return err
	}
	// The state vouches for the export before it exists, so that no crash makes it look like Flume's.
	if sum := checksum(export); sum != s.head.Exporting {
		s.head.Exporting, s.unsaved = sum, true
	}
	if err := s.save(); err != nil {
		return err
	}
	if err := s.Hook.WriteFile(s.positionFile, export); err != nil {
		if onDisk, errRead := os.ReadFile(s.positionFile); errRead == nil {
			s.head.Exported = checksum(onDisk) // the rename may have happened
		}
		return err
	}
	// Only once the state knows of a first export does a missing one mean a fresh start.
	s.unsaved = s.head.Exported == ""
	s.head.Exported, s.stale = s.head.Exporting, false
	return s.save()
}

// Close writes both files and gives up the lock.
func (s *Store) Close() error {
	s.stale = true // someone may have removed the export meanwhile
	err := s.Export()
	if err == nil {
		// From now on the previous export, if it comes back, is a person's wish.
		s.unsaved = true
		err = s.save()
	}
	return errors.Join(err, s.unlock())
}

// State returns what the store holds, whether or not that could be saved.
func (s *Store) State() State {
	s.applyUpdates()
	state := State{Origin: Own, Groups: s.head.Groups, Saved: time.Now()}
	for _, r := range s.records {
		state.Records = append(state.Records, *r)
	}
	return state
}

// Abandon gives up the lock and writes nothing.
func (s *Store) Abandon() error { return s.unlock() }

package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"flumetail/inode"
	"flumetail/internal/testkit"
)

var must = testkit.Must

func record(key uint64, offset int64) Record {
	return Record{Key: key, ID: inode.ID{Number: key}, Name: fmt.Sprintf("/%d.log", key), Matched: true, Offset: offset, Size: offset}
}

func records(n int, offset int64) (all []Record) {
	for i := range n {
		all = append(all, record(uint64(i+1), offset))
	}
	return all
}

func newPath(t *testing.T) string { return filepath.Join(testkit.TempDir(t), "position.json") }

func open(t *testing.T, path string, records ...Record) *Store {
	t.Helper()
	store, _, err := Open(path, []string{"f1"})
	must(t, err)
	t.Cleanup(func() { _ = store.Abandon() })
	store.Update(records, nil)
	return store
}

func load(t *testing.T, path string) State {
	t.Helper()
	state, err := Load(path)
	must(t, err)
	return state
}

func expect(t *testing.T, path string, want []Record) {
	t.Helper()
	if state := load(t, path); state.Origin != Own || state.Damage != nil || !slices.Equal(state.Records, want) {
		t.Fatalf("got %.500s, want %.500s", fmt.Sprintf("%+v", state), fmt.Sprintf("%+v", want))
	}
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestStart(t *testing.T) {
	const keep, remove = "keep", "remove"
	entry := func(pos int) string { return fmt.Sprintf(`[{"inode":1,"pos":%d,"file":"/1.log"}]`, pos) }
	utf16 := "\xff\xfe" + strings.Join(strings.Split(entry(5), ""), "\x00") + "\x00"
	for name, c := range map[string]struct {
		export, state string
		origin        Origin
		offsets       string
		damage        bool
	}{
		"nothing":                  {remove, remove, Fresh, "[]", false},
		"our last export":          {keep, keep, Own, "[30]", false},
		"the export before":        {entry(10), keep, Own, "[20]", false},
		"Flume's":                  {entry(5), remove, Imported, "[5]", false},
		"edited":                   {entry(5), keep, Imported, "[5]", false},
		"edited, BOM and CRLF":     {"\ufeff" + entry(5) + "\r\n", keep, Imported, "[5]", false},
		"edited, UTF-16":           {utf16, keep, Imported, "[5]", false},
		"edited by a script":       {`[{"inode":1.0,"pos":"5","file":"/1.log"}]`, keep, Imported, "[5]", false},
		"emptied list":             {"[]", keep, Imported, "[]", false},
		"exported and gone":        {remove, keep, Fresh, "[]", false},
		"empty":                    {"", keep, Own, "[30]", true},
		"cut off":                  {entry(5)[:20], keep, Own, "[30]", true},
		"no pos":                   {`[{"inode":1,"file":"/1.log"}]`, keep, Own, "[30]", true},
		"empty, and no state":      {"", remove, Damaged, "[]", true},
		"damaged state":            {keep, `{"version":1,"records":1}`, Imported, "[20]", true},
		"damaged state and export": {"\x00\x00", "\x00\x00", Damaged, "[]", true},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			store := open(t, path, record(1, 10))
			must(t, store.Export())
			store.Update([]Record{record(1, 20)}, nil)
			must(t, store.Export())
			if c.export != entry(10) { // the earlier export is vouched for only until the next save
				store.Update([]Record{record(1, 30)}, nil)
				must(t, store.Save())
			}
			for path, content := range map[string]string{path: c.export, path + stateSuffix: c.state} {
				if content == remove {
					must(t, os.Remove(path))
				} else if content != keep {
					must(t, os.WriteFile(path, []byte(content), 0o644))
				}
			}
			state := load(t, path)
			var offsets []int64
			for _, r := range state.Records {
				offsets = append(offsets, r.Offset)
			}
			if state.Origin != c.origin || fmt.Sprint(offsets) != c.offsets || (state.Damage != nil) != c.damage {
				t.Fatalf("got %+v, want %+v", state, c)
			}
		})
	}
}

func TestEditKeepsWhatItDoesNotContradict(t *testing.T) {
	path := newPath(t)
	all := records(3, 10)
	all[1].Head, all[2].Matched = MarkOf([]byte("head"), 4), false
	must(t, open(t, path, all...).Close())
	must(t, os.WriteFile(path, []byte(strings.Replace(read(t, path), `"pos":10`, `"pos":0`, 1)), 0o644))
	got := load(t, path).Records
	if len(got) != 3 || !slices.Equal(got[:2], all[1:]) || got[2].Inode != "1" || got[2].Offset != 0 {
		t.Fatalf("got %+v", got)
	}
}

// A crash, or a disk that is full for a moment, at each step of a run.
func TestFailureAtEachStep(t *testing.T) {
	for _, files := range []int{2, 300} {
		for _, lasting := range []bool{true, false} {
			t.Run(fmt.Sprintf("%d files, crash %v", files, lasting), func(t *testing.T) {
				t.Parallel()
				for failAt, steps := 1, 1; failAt <= steps; failAt++ {
					path, want := newPath(t), records(files, 0)
					store := open(t, path, want...)
					steps = 0
					store.Hook = func(string, string) error {
						if steps++; steps == failAt || lasting && steps > failAt {
							return errors.New("failed")
						}
						return nil
					}
					saved := int64(0)
					for i, write := range []func() error{store.Export, store.Save, store.Export, store.Close} {
						offset := int64(i + 1)
						store.Update([]Record{record(1, offset)}, nil)
						if write() == nil {
							saved = offset
						}
						state := load(t, path)
						if saved == 0 && state.Origin == Fresh {
							continue
						}
						if state.Origin != Own || len(state.Records) != files || state.Records[0].Offset < saved {
							t.Fatalf("step %d, write %d: origin %d, %d records", failAt, i, state.Origin, len(state.Records))
						}
					}
					if litter, _ := filepath.Glob(path + "*.tmp"); len(litter) > 0 {
						t.Fatalf("step %d leaves %v", failAt, litter)
					}
				}
			})
		}
	}
}

func TestRecentChanges(t *testing.T) {
	path, want := newPath(t), records(1000, 1)
	store := open(t, path, want...)
	must(t, store.Export())
	full := read(t, path+stateSuffix)
	want[5].Offset = 2
	want = append(want[1:], record(1001, 3))
	store.Update(want, []uint64{1})
	must(t, store.Save())
	expect(t, path, want)
	recent := read(t, path+recentSuffix)
	if read(t, path+stateSuffix) != full || strings.Count(recent, "\n") != 3 {
		t.Fatalf("more than the changes were written: %.500s", recent)
	}

	want = records(1001, 9)
	store.Update(want, nil)
	must(t, store.Save())
	must(t, os.WriteFile(path+recentSuffix, []byte(recent), 0o644)) // as if a crash had come before its removal
	expect(t, path, want)

	store.Hook = func(string, string) error { return errors.New("nothing has changed") }
	store.Update(want, nil)
	must(t, store.Save())
}

func TestLock(t *testing.T) {
	path := filepath.Join(testkit.TempDir(t), "new", "folder", "position.json")
	first := open(t, path)
	if _, _, err := Open(path, nil); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v", err)
	}
	must(t, first.Close())
	must(t, open(t, path).Close())
}

func TestLaterVersionIsRefused(t *testing.T) {
	path := newPath(t)
	must(t, os.WriteFile(path+stateSuffix, []byte(`{"version":2,"records":"of another shape"}`), 0o644))
	for range 2 { // the refusal gives up the lock
		if _, _, err := Open(path, nil); !errors.Is(err, ErrTooNew) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestNameThatIsNotUTF8(t *testing.T) {
	path, r := newPath(t), record(1, 1)
	r.Name, r.Path = "/caf\xe9.log", "/caf\xe9.log.1"
	must(t, open(t, path, r).Close())
	expect(t, path, []Record{r})
}

func TestPositionFileKeepsItsModeAndItsLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes, and making a link needs a privilege")
	}
	link, target := newPath(t), newPath(t)
	must(t, os.Symlink(target, link))
	must(t, open(t, link, record(1, 1)).Close())
	must(t, os.Chmod(target, 0o660))
	must(t, open(t, link, record(1, 2)).Close())
	expect(t, link, []Record{record(1, 2)})
	expect(t, target, []Record{record(1, 2)})
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o660 {
		t.Fatalf("got %v, %v", info, err)
	}
}

func TestFormat1Opens(t *testing.T) {
	expect(t, filepath.Join("..", "testdata", "checkpoint", "v1", "position.json"), []Record{
		{
			Key: 1, ID: inode.ID{Device: 2049, Number: 11}, Name: "/logs/a.log", Path: "/logs/a.log.1.gz",
			Offset: 4, Size: 8, Gzip: 28, ModTime: 1e18, Lead: MarkOf([]byte("one\n"), 4), Head: MarkOf([]byte("one\ntwo\n"), 8), Tail: MarkOf([]byte("one\n"), 4),
		},
		{Key: 2, Inode: "12", Name: "/logs/a.log", Matched: true, Offset: 70, Size: 90},
		{Key: 4, ID: inode.ID{Device: 1, Number: 2, High: 3}, Name: "/logs/caf\xe9-2027-01-02.log", Log: "caf\xe9.log", Role: Ignored, Copy: true},
		{Key: 5, Name: "/logs/b.log", Role: Newcomer},
	})
}

package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/testkit"
)

// bench is a spool with what it has logged and lost.
type bench struct {
	*Spool
	t    testing.TB
	log  bytes.Buffer
	lost int64
}

func open(t testing.TB, dir string, beforeStep func(Step) error) *bench {
	t.Helper()
	b := &bench{t: t}
	var err error
	b.Spool, err = Open(dir, Options{
		Log: slog.New(slog.NewTextHandler(&b.log, nil)), Lost: func(n int64) { b.lost += n },
		SegmentBytes: 100, BeforeStep: beforeStep,
	})
	must(t, err)
	t.Cleanup(func() { _ = b.Close() }) // a test may have closed it, or broken it on purpose
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// records makes a record of each argument, with an event for each word.
func records(texts ...string) (all []Record) {
	for _, text := range texts {
		var b avrorpc.Batch
		for word := range strings.FieldsSeq(text) {
			b.Add([]byte(word), nil)
		}
		all = append(all, Record{Events: b.Span(0, b.Len()), Since: time.Unix(1_800_000_000, 0)})
	}
	return all
}

func (b *bench) add(texts ...string) []Record {
	b.t.Helper()
	added := records(texts...)
	must(b.t, b.Append(added))
	return added
}

// take delivers up to so many records, and returns their words.
func (b *bench) take(most int) string {
	b.t.Helper()
	var words []string
	for range most {
		record, err := b.Next(reusedBuffer())
		if errors.Is(err, io.EOF) {
			break
		}
		must(b.t, err)
		must(b.t, new(avrorpc.Decoder).Decode(record.Events, func(e avrorpc.Event) { words = append(words, string(e.Body)) }))
		b.Ack(record.ID, record.Events.Count)
	}
	return strings.Join(words, " ")
}

func (b *bench) wantRest(want string) {
	b.t.Helper()
	if got := b.take(1 << 20); got != want || b.Size() != (Size{}) {
		b.t.Fatalf("got %.200q and then size %v, want %.200q\n%s", got, b.Size(), want, &b.log)
	}
}

func segmentFiles(t testing.TB, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*"+segmentSuffix+"*"))
	must(t, err)
	return files
}

// copyOf returns what a crash would leave of a spool.
func copyOf(t testing.TB, dir string) string {
	t.Helper()
	to := testkit.TempDir(t)
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if entry.Name() != lockName {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(to, entry.Name()), data, 0o600))
		}
	}
	return to
}

func edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

func TestRestartResumesInsideARecord(t *testing.T) {
	dir := testkit.TempDir(t)
	s := open(t, dir, nil)
	s.add("a b", "c d e", "f")
	late := s.add("g h", "i")
	s.take(1)
	record, err := s.Next(reusedBuffer())
	must(t, err)
	s.Ack(record.ID, 2)
	s.Ack(late[0].ID, 2)
	size := s.Size()
	must(t, s.Close())

	if seen, err := Inspect(dir); err != nil || seen != size || size.Events != 3 {
		t.Fatalf("Inspect gives %v, %v; the spool had %v", seen, err, size)
	}
	s = open(t, dir, nil)
	s.add("j")
	s.wantRest("e f i j")
	must(t, s.Save())
	if files := segmentFiles(t, dir); len(files) > 0 || s.log.Len() > 0 {
		t.Fatalf("left %v, logged %s", files, &s.log)
	}
	s.add("k")
	s.wantRest("k")
}

func TestRecordLargerThanTheBuffers(t *testing.T) {
	s := open(t, testkit.TempDir(t), nil)
	large := strings.Repeat("x", 5*readBufferBytes)
	s.add("a", large, "b")
	s.wantRest("a " + large + " b")
}

func TestSecondAgentIsRefused(t *testing.T) {
	dir := testkit.TempDir(t)
	s := open(t, dir, nil)
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) || !InUse(dir) {
		t.Fatalf("second Open: %v", err)
	}
	must(t, s.Close())
	if InUse(dir) {
		t.Fatal("still in use")
	}
}

func TestInspectCreatesNothing(t *testing.T) {
	dir := filepath.Join(testkit.TempDir(t), "none")
	size, err := Inspect(dir)
	if _, statErr := os.Stat(dir); err != nil || size != (Size{}) || statErr == nil {
		t.Fatal(size, err, statErr)
	}
}

func TestTornLastRecord(t *testing.T) {
	s := open(t, testkit.TempDir(t), nil)
	added := s.add("a b", "c d")
	for end := int64(1); end < s.tail.offset; end++ {
		dir := copyOf(t, s.dir)
		must(t, os.Truncate(segmentFiles(t, dir)[0], end))
		torn, want := open(t, dir, nil), "e"
		if end >= int64(added[1].ID) {
			want = "a b e"
		}
		torn.add("e")
		torn.wantRest(want)
		if told := strings.Contains(torn.log.String(), "cut short"); torn.lost > 0 || told == (end == int64(added[1].ID)) {
			t.Fatalf("cut at %d: lost %d, logged %s", end, torn.lost, &torn.log)
		}
	}
}

func TestDamageCostsOnlyItsRecord(t *testing.T) {
	s := open(t, testkit.TempDir(t), nil)
	words := []string{"a", "b", "c"}
	s.add(words...)
	size := s.tail.offset / 3
	for at := range s.tail.offset {
		dir := copyOf(t, s.dir)
		edit(t, segmentFiles(t, dir)[0], func(data []byte) []byte { data[at] ^= 0x10; return data })
		damaged, hit := open(t, dir, nil), int(at/size)
		damaged.add("d")
		damaged.wantRest(strings.Join(slices.Concat(words[:hit], words[hit+1:]), " ") + " d")
		if where := fmt.Sprintf("from=%d", int64(hit)*size); damaged.lost != size || !strings.Contains(damaged.log.String(), where) {
			t.Fatalf("damage at %d: lost %d, logged %s", at, damaged.lost, &damaged.log)
		}
	}
}

func TestRecordInsideAnEventIsNotTakenForOne(t *testing.T) {
	inner := open(t, testkit.TempDir(t), nil)
	inner.add("foreign")
	data, err := os.ReadFile(segmentFiles(t, inner.dir)[0])
	must(t, err)
	var b avrorpc.Batch
	b.Add(data, nil)

	s := open(t, testkit.TempDir(t), nil)
	must(t, s.Append(append([]Record{{Events: b.Span(0, 1)}}, records("a")...)))
	dir := copyOf(t, s.dir)
	edit(t, segmentFiles(t, dir)[0], func(data []byte) []byte { data[0] = 0; return data })
	open(t, dir, nil).wantRest("a")
}

func TestMissingSegment(t *testing.T) {
	s := open(t, testkit.TempDir(t), nil)
	for _, prefix := range []string{"a", "b", "c"} {
		s.add(prefix+"1", prefix+"2", prefix+"3")
	}
	must(t, os.Remove(segmentFiles(t, s.dir)[1]))
	for _, s := range []*bench{open(t, copyOf(t, s.dir), nil), s} {
		s.wantRest("a1 a2 a3 c1 c2 c3")
		if s.lost != s.tail.offset/3 {
			t.Fatalf("lost %d of %d", s.lost, s.tail.offset)
		}
	}
}

func TestDamagedCursorRepeatsAndSaysSo(t *testing.T) {
	s := open(t, testkit.TempDir(t), nil)
	s.add("a", "b", "c")
	s.take(1)
	must(t, s.Close())
	edit(t, filepath.Join(s.dir, cursorName), func(data []byte) []byte { return bytes.Replace(data, []byte(":39"), []byte(":78"), 1) })
	s = open(t, s.dir, nil)
	s.wantRest("a b c")
	if !strings.Contains(s.log.String(), "cursor is damaged") {
		t.Fatalf("logged %q", &s.log)
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	for name, content := range map[string]string{cursorName: `{"version":2}`, "0000000000000000.spool2": "x"} {
		dir := testkit.TempDir(t)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), "format 2") {
			t.Fatalf("%s: %v", name, err)
		}
	}
}

const fixture = "../../testdata/spool/v1"

func TestFormat1(t *testing.T) {
	s := open(t, copyOf(t, fixture), nil)
	if size := s.Size(); size.Events != 4 {
		t.Fatalf("size %v", size)
	}
	s.wantRest("four five six seven")
}

// story writes, drains and saves, and notes what must survive and what may.
type story struct{ promised, tried, saved []string }

func (st *story) play(s *bench) {
	var taken []string
	for round := range 6 {
		words := []string{fmt.Sprint("a", round), fmt.Sprint("b", round)}
		st.tried = append(st.tried, words...)
		if s.Append(records(words...)) == nil {
			st.promised = append(st.promised, words...)
		}
		now := strings.Fields(s.take(round))
		st.promised, taken = st.promised[len(now):], append(taken, now...)
		if s.Save() == nil {
			st.saved = slices.Clone(taken)
		}
	}
}

func (st *story) check(t *testing.T, dir string, step Step) {
	t.Helper()
	s := open(t, dir, nil)
	s.add("new")
	got := strings.Fields(s.take(100))
	may := append(slices.DeleteFunc(slices.Clone(st.tried), func(w string) bool { return slices.Contains(st.saved, w) }), "new")
	if !isSubsequence(append(slices.Clone(st.promised), "new"), got) || !isSubsequence(got, may) || s.lost > 0 {
		t.Fatalf("after a crash at %q: got %v, promised %v, allowed %v\n%s", step, got, st.promised, may, &s.log)
	}
}

func isSubsequence(part, whole []string) bool {
	for _, word := range whole {
		if len(part) > 0 && part[0] == word {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func TestCrashAtEachStep(t *testing.T) {
	var st story
	dir, seen := testkit.TempDir(t), map[Step]bool{}
	st.play(open(t, dir, func(step Step) error {
		seen[step] = true
		st.check(t, copyOf(t, dir), step)
		return nil
	}))
	if len(seen) != 6 {
		t.Fatalf("saw only %v", seen)
	}
}

func TestFullDiskAtEachStep(t *testing.T) {
	for _, failures := range []int{1, 2} { // the second hits the cleaning up
		for first, steps := 1, 1; first <= steps; first++ {
			steps = 0
			s := open(t, testkit.TempDir(t), func(Step) error {
				if steps++; steps >= first && steps < first+failures {
					return syscall.ENOSPC
				}
				return nil
			})
			var st story
			st.play(s)
			st.check(t, copyOf(t, s.dir), "the end")
			s.wantRest(strings.Join(st.promised, " "))
		}
	}
}

func FuzzSegment(f *testing.F) {
	data, err := os.ReadFile(segmentFiles(f, fixture)[0])
	must(f, err)
	f.Add(data)
	f.Add(slices.Concat(data[:50], data))
	dir := testkit.TempDir(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		s := &bench{t: t, Spool: &Spool{dir: dir, options: Options{Log: slog.New(slog.DiscardHandler)}}}
		must(t, os.WriteFile(s.path(0), data, 0o600))
		must(t, s.recover())
		defer s.reader.close()
		if got := s.take(len(data) + 1); len(got) > len(data) || s.Size() != (Size{}) {
			t.Fatalf("read %q, and %v is left", got, s.Size())
		}
	})
}

func BenchmarkFillAndDrain(b *testing.B) {
	s := open(b, testkit.TempDir(b), nil)
	s.options.SegmentBytes = defaultSegmentBytes
	record := records(strings.Repeat(strings.Repeat("x", 200)+" ", 1000))
	group, buffer := slices.Repeat(record, 10), reusedBuffer()
	b.SetBytes(int64(len(group) * len(record[0].Events.Data)))
	for b.Loop() {
		must(b, s.Append(group))
		for range group {
			record, err := s.Next(buffer)
			must(b, err)
			s.Ack(record.ID, record.Events.Count)
		}
		must(b, s.Save())
	}
}

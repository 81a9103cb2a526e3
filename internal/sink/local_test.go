package sink

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/testkit"
)

func wantFiles(t *testing.T, dir string, want ...string) (names []string) {
	t.Helper()
	names, got := rolled(t, dir)
	if !slices.Equal(got, want) {
		t.Fatalf("%q hold %q, want %q", names, got, want)
	}
	return names
}

func TestTextSerializers(t *testing.T) {
	for want, change := range map[string]func(*config.FileRoll){
		"a\n\n\xff\n": func(*config.FileRoll) {},
		"a\xff":       func(c *config.FileRoll) { c.AppendNewline = false },
		"{file=f, host=h} a\n{file=f, host=h} \n{file=f, host=h} \xff\n": func(c *config.FileRoll) { c.Serializer = config.HeaderAndTextSerializer },
	} {
		cfg := fileRoll(t)
		change(cfg)
		s, _ := open(t, cfg)
		testkit.Must(t, <-start(s, encode(headerList("host", "h", "file", "f"), "a", "", "\xff")))
		wantFiles(t, cfg.Directory, want)
	}
}

// readContainer decodes an avro_event file with another implementation.
func readContainer(t *testing.T, content string) (events []testkit.Event) {
	t.Helper()
	decoder, err := ocf.NewDecoder(strings.NewReader(content))
	testkit.Must(t, err)
	for decoder.HasNext() {
		var record struct {
			Headers map[string]string `avro:"headers"`
			Body    []byte            `avro:"body"`
		}
		testkit.Must(t, decoder.Decode(&record))
		events = append(events, testkit.Event{Headers: record.Headers, Body: string(record.Body)})
	}
	testkit.Must(t, errors.Join(decoder.Error(), decoder.Close()))
	return events
}

func TestAvroEventSerializer(t *testing.T) {
	for _, codec := range []string{"null", "deflate", "snappy", "zstandard"} {
		cfg := fileRoll(t)
		cfg.Serializer, cfg.CompressionCodec, cfg.SyncIntervalBytes = config.AvroEventSerializer, codec, 200
		s, _ := open(t, cfg)
		var want []testkit.Event
		for _, lines := range [][]string{testkit.Lines("a", 50), nil, {""}} {
			testkit.Must(t, <-start(s, encode(headerList("k", "v"), lines...)))
			for _, line := range lines {
				want = append(want, testkit.Event{Headers: map[string]string{"k": "v"}, Body: line})
			}
		}
		_, files := rolled(t, cfg.Directory)
		if got := readContainer(t, files[0]); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %v", codec, got)
		}
	}
}

func TestRollingAndNames(t *testing.T) {
	for _, manager := range []config.PathManager{config.DefaultPaths, config.RollTimePaths} {
		cfg := fileRoll(t)
		cfg.PathManager, cfg.Prefix, cfg.Extension, cfg.RollInterval = manager, "p-", "log", 30*time.Second
		synctest.Test(t, func(t *testing.T) {
			stamp := func(seconds int) string {
				return time.Now().Add(time.Duration(seconds) * time.Second).Format("20060102150405")
			}
			want := []string{"p-946684800000-1.log", "p-946684800000-2.log", "p-946684800000-3.log"}
			if manager == config.RollTimePaths {
				want = []string{"p-" + stamp(0) + "-1.log", "p-" + stamp(30) + "-1.log", "p-" + stamp(60) + "-1.log"}
			}
			s, _ := open(t, cfg)
			testkit.Must(t, send(s, "a"))
			time.Sleep(61 * time.Second)
			testkit.Must(t, send(s, "b"))
			if got := wantFiles(t, cfg.Directory, "a\n", "", "b\n"); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAFileIsNeverOverwritten(t *testing.T) {
	cfg := fileRoll(t)
	synctest.Test(t, func(t *testing.T) { // the clock stands still, so both want one name
		first, _ := open(t, cfg)
		testkit.Must(t, send(first, "a"))
		second, _ := open(t, cfg)
		testkit.Must(t, send(second, "b"))
		wantFiles(t, cfg.Directory, "a\n", "b\n")
	})
}

func TestATruncatedOrDeletedFileIsReplaced(t *testing.T) {
	cfg := fileRoll(t)
	s, _ := open(t, cfg)
	testkit.Must(t, send(s, "a"))
	testkit.Must(t, os.Truncate(filepath.Join(cfg.Directory, wantFiles(t, cfg.Directory, "a\n")[0]), 0))
	testkit.Must(t, send(s, "b"))
	wantFiles(t, cfg.Directory, "", "b\n")
	if os.RemoveAll(cfg.Directory) == nil { // Windows refuses
		testkit.Must(t, send(s, "c"))
		wantFiles(t, cfg.Directory, "c\n")
	}
}

// faultyFile fails in the middle of a write, or lets the test decide each Sync.
type faultyFile struct {
	rollFile
	full  bool
	syncs chan error
}

func (f *faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	if f.full {
		n, _ := f.rollFile.WriteAt(data[:len(data)/2], offset)
		return n, errors.New("no space left")
	}
	return f.rollFile.WriteAt(data, offset)
}

func (f *faultyFile) Sync() error { return <-f.syncs }

func TestACommitIsSyncedWholeOrNotAtAll(t *testing.T) {
	cfg := fileRoll(t)
	synctest.Test(t, func(t *testing.T) {
		r, err := openRoller(cfg, new(metrics.Sink))
		testkit.Must(t, err)
		file := &faultyFile{rollFile: r.file, syncs: make(chan error)}
		r.file = file
		s := startLocal(r, 0)
		defer s.Close()

		first := start(s, encode(nil, "a"))
		if synctest.Wait(); len(first) > 0 {
			t.Fatal("acknowledged before the fsync")
		}
		second, third := start(s, encode(nil, "b")), start(s, encode(nil, "c"))
		file.syncs <- nil
		file.syncs <- nil // one for both
		testkit.Must(t, errors.Join(<-first, <-second, <-third))

		unsynced := start(s, encode(nil, "unsynced"))
		file.syncs <- errors.New("I/O error")
		wantReason(t, <-unsynced, "disk")
		file.full = true
		wantReason(t, send(s, "torn in the middle"), "disk")
		file.full = false
		close(file.syncs)
		testkit.Must(t, send(s, "d"))
		wantFiles(t, cfg.Directory, "a\nb\nc\nd\n")
	})
}

func TestLoggerKeepsAnEventOnOneLine(t *testing.T) {
	var log bytes.Buffer
	s, _ := openWith(t, &config.Logger{MaxBytesToLog: 4}, slog.NewTextHandler(&log, nil))
	testkit.Must(t, <-start(s, encode(headerList("k", "v\nlevel=ERROR"), "hi\x1b[0m")))
	want := `msg="Event: { headers:{k=v\nlevel=ERROR} body: 68 69 1B 5B` + strings.Repeat(" ", 37) + `hi.[ }"` + "\n"
	if !strings.HasSuffix(log.String(), want) {
		t.Fatalf("logged %s", &log)
	}
}

func TestNullAcknowledges(t *testing.T) {
	s, _ := open(t, config.Default[config.Null]())
	testkit.Must(t, send(s, "a"))
	testkit.Must(t, s.Close())
	wantReason(t, send(s, "b"), "closed")
}

package tailer

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestLines(t *testing.T) {
	scenarios{
		"BOM, CRLF and offsets": func(r *rig) {
			r.write("a.log", "\ufeffone\r\n\r\n\xff\rraw\n")
			r.start()
			got := r.expect("one", "", "\xff\rraw")
			equal(r, "offsets", fmt.Sprint(got[0].offset, got[1].offset, got[2].offset), "3 8 10")
		},
		"restart in the middle of a line": func(r *rig) {
			r.write("a.log", "one\ntw")
			r.start()
			r.expect("one")
			r.kill()
			r.start()
			r.expect()
			r.write("a.log", "o\n")
			r.expect("two")
		},
		"an idle file's last line": func(r *rig) {
			r.start()
			r.write("a.log", "one\nslow")
			r.write("b.log", "only")
			r.wait(118 * time.Second)
			r.has("one")
			r.expectInAnyOrder("slow", "only")
			equal(r, "open files", r.tailer.Backlog()[0].OpenFiles, 0)
			r.write("a.log", "next\n")
			r.expect("next")
		},
		"at the limit and past it": func(r *rig) {
			r.MaxLineLength = 4
			r.write("a.log", "1234\n1234\r\n12345\n123456789\n123é\n")
			r.start()
			var continued []int
			for i, line := range r.expect("1234", "1234", "1234", "5", "1234", "5678", "9", "123", "é") {
				if line.continued {
					continued = append(continued, i)
				}
			}
			equal(r, "continued", fmt.Sprint(continued), "[2 4 5 7]")
		},
		"a line longer than the window trickles in": func(r *rig) {
			r.Window = 64 << 10
			r.start()
			part := strings.Repeat("x", 200<<10)
			for range 5 {
				r.write("a.log", part)
				r.wait(time.Second)
			}
			r.write("a.log", "\nnext\n")
			r.expect(strings.Repeat(part, 5), "next")
		},
		"only safe lines advance the position": func(r *rig) {
			r.down = true
			r.write("a.log", "one\ntwo\nthree\n")
			r.start()
			r.settle()
			r.write("a.log", "four\n")
			r.settle()
			r.held[0].safe(1)
			r.held[1].safe(1) // lies behind a gap
			r.wait(time.Second)
			r.kill()
			r.start()
			r.expect("two", "three", "four")
		},
	}.run(t)
}

func TestNULs(t *testing.T) {
	const hole = 500 << 20
	skipsHole := func(before string) scenario {
		return func(r *rig) {
			r.notOnWindows("a file is not sparse unless it is marked so")
			r.write("a.log", before)
			r.start()
			r.expect(strings.Fields(before)...)
			var start, end runtime.MemStats
			runtime.ReadMemStats(&start)
			r.truncate("a.log", 0)
			r.writeAt("a.log", hole, "after\n")
			equal(r, "offset", r.expect("after")[0].offset, hole)
			runtime.ReadMemStats(&end)
			equal(r, "allocated under 16 MiB", end.TotalAlloc-start.TotalAlloc < 16<<20, true)
		}
	}
	scenarios{
		"a hole in a new file":    skipsHole(""),
		"a hole after truncation": skipsHole("before\n"),
		"a hole between lines": func(r *rig) {
			r.write("b.log", "before\n")
			r.writeAt("b.log", 3<<20, "after\n")
			r.start()
			r.expect("before", "after")
		},
		"NULs at the end turn into data": func(r *rig) {
			r.write("a.log", "one\nt")
			r.truncate("a.log", 14)
			r.start()
			r.expect("one")
			was := r.stat("a.log").ModTime
			r.writeAt("a.log", 5, "wo\nthree\n")
			r.setTime("a.log", was)
			r.expect("two", "three")
		},
		"a page of NULs before data turns into data": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			size, late := r.stat("a.log").Size, strings.Repeat("x", 4095)
			r.writeAt("a.log", size+4096, "after\n")
			r.wait(700 * time.Millisecond)
			r.writeAt("a.log", size, late+"\n")
			r.expect(late, "after")
		},
		"a preallocated file": func(r *rig) {
			r.truncate("a.log", 1<<20)
			r.start()
			r.expect()
			r.writeAt("a.log", 0, "one\n")
			r.expect("one")
			r.wait(3 * time.Minute)
			equal(r, "backlog", r.tailer.Backlog()[0].Bytes, 0)
			r.writeAt("a.log", 4, "two\n")
			r.expect("two")
		},
		"NULs within a line are content": func(r *rig) {
			lines := []string{"a\x00b", "c" + strings.Repeat("\x00", 2*gapLen) + "d", "e"}
			r.write("a.log", strings.Join(lines, "\n")+"\n")
			r.start()
			r.expect(lines...)
		},
	}.run(t)
}

func TestCharsets(t *testing.T) {
	littleEndian := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	bigEndian := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for name, c := range map[string]struct {
		written, configured encoding.Encoding
		bom, line           string
	}{
		"GBK":                   {simplifiedchinese.GBK, simplifiedchinese.GBK, "", "日志"},
		"GB18030 with BOM":      {simplifiedchinese.GB18030, simplifiedchinese.GB18030, "\ufeff", "日志😀"},
		"Shift_JIS":             {japanese.ShiftJIS, japanese.ShiftJIS, "", "表示ログ"},
		"Latin-1":               {charmap.ISO8859_1, charmap.ISO8859_1, "", "café\u0085"},
		"UTF-16LE":              {littleEndian, littleEndian, "", "ਊ\u0100\u0a00😀a"},
		"UTF-16LE by BOM":       {littleEndian, nil, "\ufeff", "ਊ\u0100\u0a00😀a"},
		"UTF-16BE by BOM":       {bigEndian, nil, "\ufeff", "\u0100\u0a00😀\u0100"},
		"UTF-16 with either":    {littleEndian, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "\ufeff", "é"},
		"a UTF-8 BOM overrides": {unicode.UTF8, simplifiedchinese.GBK, "\ufeff", "日志"},
	} {
		t.Run(name, scenario(func(r *rig) {
			text, err := c.written.NewEncoder().String(c.bom + c.line + "\r\n" + c.line + "2\r\n")
			r.must(err)
			r.Charset = c.configured
			r.start()
			for i := range len(text) { // a byte at a time, so that characters and terminators are torn
				r.write("a.log", text[i:i+1])
				if r.wait(slowestPoll); i%5 == 0 {
					r.restart()
				}
			}
			r.expect(c.line, c.line+"2")
		}).run)
	}
}

func indented(line []byte) bool { return bytes.HasPrefix(line, []byte(" ")) }

func TestMultiline(t *testing.T) {
	backslash := func(line []byte) bool { return bytes.HasSuffix(line, []byte(`\`)) }
	for name, c := range map[string]struct {
		Multiline
		text        string
		soon, later []string
	}{
		"previous":   {Multiline{indented, true, 99, 9, 0}, " stray\na\r\n 1\n 2\nb\n 3\n", []string{" stray\n", "a\n 1\n 2\n"}, []string{"b\n 3\n"}},
		"next":       {Multiline{backslash, false, 99, 9, 0}, "a\\\nb\nc\nd\\\n", []string{"a\\\nb\n", "c\n"}, []string{"d\\\n"}},
		"most lines": {Multiline{indented, true, 99, 2, 0}, "a\n 1\n 2\n 3\n 4\n", []string{"a\n 1\n", " 2\n 3\n"}, []string{" 4\n"}},
		"most bytes": {Multiline{indented, true, 5, 9, 0}, "a\n 1\n 2\nbc\n", []string{"a\n 1\n", " 2\n"}, []string{"bc\n"}},
		"timeout":    {Multiline{indented, true, 99, 9, time.Second}, "a\n 1\n torn", []string{"a\n 1\n"}, nil},
	} {
		t.Run(name, scenario(func(r *rig) {
			r.Multiline = &c.Multiline
			r.write("a.log", c.text)
			r.start()
			r.expect(c.soon...)
			r.expect(c.later...)
		}).run)
	}
	trace := &Multiline{Joins: indented, Previous: true, MaxBytes: 10 << 20, MaxLines: 10000, Timeout: time.Minute}
	scenarios{
		"kill in the middle of a record": func(r *rig) {
			r.Multiline = trace
			r.write("a.log", "one\nerror\n at a\n at")
			r.start()
			r.expect("one\n")
			r.kill()
			r.start()
			r.write("a.log", " b\nlast\n")
			r.expect("error\n at a\n at b\n")
		},
		"a record longer than a read": func(r *rig) {
			r.Multiline = trace
			record := "error\n" + strings.Repeat(" at "+strings.Repeat("x", 100)+"\n", 9000)
			r.write("a.log", record+record+"last\n")
			r.start()
			r.expect(record, record)
		},
		"many short records": func(r *rig) {
			r.Multiline = &Multiline{Joins: indented, Previous: true, MaxBytes: 99, MaxLines: 9}
			r.write("a.log", strings.Repeat("e\n 1\n 2\n", 10000))
			r.start()
			r.settle()
			r.expect(slices.Repeat([]string{"e\n 1\n 2\n"}, 10000)...)
		},
		"rotation ends a record": func(r *rig) {
			r.Multiline = trace
			r.write("a.log", "error\n at a\n")
			r.start()
			r.expect()
			r.rename("a.log", "a.log.1")
			r.write("a.log", "next\nlast\n")
			r.expect("error\n at a\n", "next\n")
		},
	}.run(t)
}

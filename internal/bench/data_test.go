//go:build bench && linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	. "flumetail/internal/testkit"
)

// A shape describes the files of one round.
type shape struct {
	lines, files int
	step         int  // lines are a multiple of this, so that Flume never waits on a partial batch
	text         text // accessLine if nil
	filtered     bool // health checks are expected not to arrive
}

// A text returns the i-th of its lines, which will be ended by a number and a newline.
type text func(r *rand.Rand, i int) string

// A dataset is the files of one round, and what must arrive from them.
type dataset struct {
	paths []string
	lines int // written
	bytes int
	want  total
}

// total accounts for a set of lines, in any order.
type total struct {
	count int
	sum   uint64
}

const numberLength = 8

func (t *total) add(body []byte) {
	t.count++
	if body = bytes.TrimSuffix(body, []byte("\n")); len(body) >= numberLength {
		h := binary.LittleEndian.Uint64(body[len(body)-numberLength:]) * 0x9e3779b97f4a7c15
		t.sum += (h ^ h>>32) * 0xbf58476d1ce4e5b9 >> 7
	}
}

// generator writes datasets in which no two lines are alike.
type generator struct {
	t            *testing.T
	dir          string
	lines, files uint32
}

func newGenerator(t *testing.T) *generator { return &generator{t: t, dir: t.TempDir()} }

// The pool of texts is far larger than a deflate window or a processor's cache.
const poolBytes, healthCheckEvery = 8 << 20, 20

func (s shape) pool() (pool []string) {
	text := s.text
	if text == nil {
		text = accessLine
	}
	r := rand.New(rand.NewPCG(1, 2))
	for bytes := 0; bytes < poolBytes && len(pool) < s.lines || len(pool)%healthCheckEvery != 0; {
		pool = append(pool, text(r, len(pool)))
		bytes += len(pool[len(pool)-1])
	}
	return pool
}

func (g *generator) write(s shape) (d dataset) {
	if s.lines == 0 {
		return d
	}
	files := max(s.files, 1)
	step := s.step
	if step == 0 {
		step = files * 1000
	}
	d.lines = int(math.Ceil(float64(s.lines)**size/float64(step))) * step
	files = min(files, d.lines)
	pool, out := s.pool(), bufio.NewWriterSize(nil, 1<<20)
	var line []byte
	var number [numberLength / 2]byte
	for range files {
		g.files++
		path := filepath.Join(g.dir, fmt.Sprintf("f%06dx.log", g.files))
		f, err := os.Create(path)
		Must(g.t, err)
		out.Reset(f)
		for range d.lines / files {
			g.lines++
			binary.BigEndian.PutUint32(number[:], g.lines)
			line = append(line[:0], pool[int(g.lines)%len(pool)]...)
			line = append(hex.AppendEncode(line, number[:]), '\n')
			if !s.filtered || g.lines%healthCheckEvery != 0 {
				d.want.add(line)
			}
			n, _ := out.Write(line) // Flush reports a failure
			d.bytes += n
		}
		Must(g.t, out.Flush())
		if files <= 16 {
			Must(g.t, f.Sync()) // so that no write-back runs during a measurement
		}
		Must(g.t, f.Close())
		d.paths = append(d.paths, path)
	}
	return d
}

// chunks yields the lines, each with its newline, n at a time.
func (d dataset) chunks(t *testing.T, n int) iter.Seq[[][]byte] {
	var lines [][]byte
	for _, path := range d.paths {
		content, err := os.ReadFile(path)
		Must(t, err)
		lines = slices.AppendSeq(lines, bytes.Lines(content))
	}
	return slices.Chunk(lines, n)
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// accessLine is the combined log format with a duration and a request id: about 200 bytes.
func accessLine(r *rand.Rand, i int) string {
	path := fmt.Sprintf("/%s/%d%s", pick(r, "api/v2/orders", "api/v2/users", "static/img", "search", "cart/items", "catalog/product"),
		r.IntN(1e7), pick(r, "", "?page=2", "?ref=mail", "/details", fmt.Sprintf("?session=%08x", r.Uint32())))
	if i%healthCheckEvery == 0 {
		path = "/healthz"
	}
	at := time.Date(2024, 5, 1, 12, 0, i/200, 0, time.UTC)
	return fmt.Sprintf(`10.%d.%d.%d - %s [%s] "%s %s HTTP/1.1" %s %d "%s" "%s" %.3f `,
		r.IntN(4), r.IntN(256), r.IntN(256), pick(r, "-", "-", "-", fmt.Sprint("u", r.IntN(1e5))), at.Format("02/Jan/2006:15:04:05 -0700"),
		pick(r, "GET", "GET", "GET", "POST", "PUT"), path, pick(r, "200", "200", "200", "200", "304", "302", "404", "500"), r.IntN(90000),
		pick(r, "-", "https://shop.example.com/", "https://shop.example.com/cart", "https://www.example.org/search"),
		pick(r, "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/124.0",
			"Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) Mobile/15E148",
			"Mozilla/5.0 (X11; Linux x86_64; rv:125.0) Gecko/20100101 Firefox/125.0", "okhttp/4.12.0", "curl/8.5.0"),
		r.ExpFloat64()/10)
}

func shortLine(r *rand.Rand, _ int) string { return fmt.Sprintf("took %5d ", r.IntN(1e5)) }

func longLine(r *rand.Rand, i int) string {
	const length = 64<<10 - numberLength - 1
	var line strings.Builder
	for line.Len() < length {
		line.WriteString(accessLine(r, i))
	}
	return line.String()[:length]
}

func gbkLine(r *rand.Rand, i int) string {
	line := fmt.Sprintf("%.110s", accessLine(r, i)) + strings.Repeat(pick(r, " 用户登录成功", " 订单已经提交", " 库存数量不足", " 支付请求超时"), 6) + " "
	encoded, _ := simplifiedchinese.GBK.NewEncoder().String(line) // GBK has all of these
	return encoded
}

// stackTrace is a record of which one in five has ten more lines.
func stackTrace(r *rand.Rand, i int) string {
	record := accessLine(r, i)
	if i%5 == 0 {
		record += strings.Repeat(fmt.Sprintf("\n\tat com.example.shop.Orders.place(Orders.java:%d) ", r.IntN(900)), 10)
	}
	return record
}

func syslogLine(r *rand.Rand, i int) string {
	return "<134>May  1 12:00:00 web1 nginx: " + accessLine(r, i)
}

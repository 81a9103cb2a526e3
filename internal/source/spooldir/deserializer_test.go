package spooldir

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
	"flumetail/tailer/lines"
)

func TestLines(t *testing.T) {
	long := strings.Repeat("x", 3*batchBytes)
	for name, c := range map[string]struct {
		in, out config.Charset
		policy  config.DecodeErrorPolicy
		file    string
		want    []string
	}{
		"BOM and CRLF":     {"UTF-8", "UTF-8", "FAIL", "\ufeffa\r\n\r\nb\rc", []string{"a", "", "b\rc"}},
		"empty":            {"UTF-8", "UTF-8", "FAIL", "", []string{""}},
		"only a BOM":       {"UTF-8", "UTF-8", "FAIL", "\ufeff", []string{""}},
		"long":             {"UTF-8", "UTF-8", "FAIL", "a\n" + long + "\nb\n", []string{"a", long, "b"}},
		"bytes are kept":   {"UTF-8", "UTF-8", "FAIL", "a\xffb\n", []string{"a\xffb"}},
		"replace":          {"UTF-8", "UTF-8", "REPLACE", "a\xff\xe6\x97b\n", []string{"a\ufffd\ufffdb"}},
		"ignore":           {"UTF-8", "UTF-8", "IGNORE", "\xbda\xff\ufffd😀\xe6\x97b\ufffd\xe6", []string{"a\ufffd😀b\ufffd"}},
		"GBK":              {"GBK", "UTF-8", "IGNORE", "\xc8\xd5\xff\xd6\xbe\n\xc8", []string{"日志", ""}},
		"a written U+FFFD": {"UTF-16", "UTF-8", "FAIL", "\x00a\xff\xfd\x00\n", []string{"a\ufffd"}},
		"lone surrogate":   {"UTF-16LE", "UTF-8", "IGNORE", "a\x00\x00\xd8b\x00\xfd\xff\n\x00", []string{"ab\ufffd"}},
		"output":           {"UTF-8", "ISO-8859-1", "FAIL", "é日a\n", []string{"\xe9?a"}},
		"UTF-16 output":    {"ISO-8859-1", "UTF-16", "FAIL", "\xe9\n\na\n", []string{"\xfe\xff\x00\xe9", "", "\xfe\xff\x00a"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.cfg.InputCharset, r.cfg.OutputCharset, r.cfg.DecodeErrorPolicy = c.in, c.out, c.policy
				r.drop("a", c.file)
				r.must(r.once())
				r.expect(c.want...)
				r.expectNames("a.COMPLETED")
			})
		})
	}
}

func TestAnUndecodableFileWaitsForAnotherPolicy(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.InputCharset = "GBK"
		r.drop("a", "1\n\xff\n3\n")
		r.drop("b", "other\n")
		r.start(all)
		r.pass(time.Minute)
		r.expect("1", "other")
		r.expectNames("a", "b.COMPLETED")
		r.expectLog("the line at byte 2 is not valid GBK")
		r.stop()
		r.cfg.DecodeErrorPolicy = config.DecodeReplace
		r.must(r.once())
		r.expect("1", "other", "\ufffd", "3")
	})
}

func (r *rig) continued() (marks string) {
	for _, e := range r.events {
		marks += map[string]string{"": ".", "true": "+"}[e.Headers["continued"]]
	}
	return marks
}

func TestMaxLineLengthCountsCharactersAndResumes(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.MaxLineLength = 3
		r.drop("a", "日志文\nab😀cdefg\nh\n")
		r.start(3)
		r.stop()
		r.start(all)
		r.expect("日志文", "ab", "😀c", "def", "g", "h")
		if got := r.continued(); got != ".+++.." {
			r.Fatalf("continued: %s", got)
		}
	})
}

func TestALineBeyondTheDefaultLimitComesInPieces(t *testing.T) {
	scenario(t, func(r *rig) {
		piece := strings.Repeat("x", lines.DefaultMax)
		r.drop("a", piece+"y\n")
		r.must(r.once())
		r.expect(piece, "y")
		if got := r.continued(); got != "+." {
			r.Fatalf("continued: %s", got)
		}
	})
}

func TestBlobs(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.Deserializer, r.cfg.MaxBlobLength = config.BlobDeserializer, 4
		r.drop("a", "\xff\xfe\r\n1234")
		r.append("b", "5")
		r.start(all)
		r.pass(time.Second)
		r.append("b", "6\n")
		r.pass(idleTime + time.Second)
		r.expect("\xff\xfe\r\n", "1234", "56\n")
	})
}

const textSchema = `{"type":"record","name":"Line","fields":[{"name":"text","type":"string"}]}`

// avroStrings returns a container of n records in blocks of four, and their encodings.
func avroStrings(t testing.TB, n int, options ...ocf.EncoderFunc) (file string, records []string) {
	var out bytes.Buffer
	encoder, err := ocf.NewEncoder(textSchema, &out, append(options, ocf.WithBlockLength(4))...)
	testkit.Must(t, err)
	for i := range n {
		text := fmt.Sprintf("%05d", i)
		testkit.Must(t, encoder.Encode(map[string]any{"text": text}))
		records = append(records, "\x0a"+text)
	}
	testkit.Must(t, encoder.Close())
	return out.String(), records
}

func TestAvroResumesInMidBlock(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.Deserializer = config.AvroDeserializer
		file, records := avroStrings(t, 10000, ocf.WithCodec(ocf.Snappy))
		r.drop("a", file)
		for _, credit := range []int{1, 3, 2, 7001} {
			r.start(credit)
			r.stop()
		}
		r.must(r.once())
		r.expect(records...)
		want, err := avro.MustParse(textSchema).FingerprintUsing(avro.CRC64AvroLE)
		if hash := r.events[9999].Headers["flume.avro.schema.hash"]; err != nil || hash != fmt.Sprintf("%x", want) {
			r.Fatalf("hash %s", hash)
		}
	})
}

func TestAvroThatIsGrowingCutShortOrForeign(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.Deserializer = config.AvroDeserializer
		file, records := avroStrings(t, 8)
		r.drop("a", "text\n")
		r.append("b", file[:len(file)-1])
		r.start(all)
		r.settle()
		r.expect(records[:4]...)
		r.expectNames("a", "b")
		r.expectLog("not a valid Avro container")
		r.expectLog("cut short")
		r.append("b", file[len(file)-1:])
		r.drop("c", file)
		r.settle()
		if got := r.bodies(); len(got) != 16 || !slices.Contains(got[4:], records[7]) {
			r.Fatalf("got %q", got)
		}
		r.expectNames("a", "b.COMPLETED", "c.COMPLETED")
	})
}

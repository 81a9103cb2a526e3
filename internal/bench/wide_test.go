//go:build bench && linux

package bench

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	. "flumetail/internal/testkit"
)

// halfTheCPU is the goal wherever Flume has the feature.
func halfTheCPU(title string) []row { return []row{{title: title + ", CPU", metric: cpu, gain: 2}} }

func spooldir(more ...string) []string {
	return []string{Under("a1.sources.r1", append(more, "type = spooldir", "spoolDir = @DIR/logs", "fileHeader = true", "batchSize = 1000")...)}
}

const scribeType = "org.apache.flume.source.scribe.ScribeSource"

var drainCPU = metric{"drain CPU", cpu.unit, false}

var wide = []*workload{
	{
		name: "tls", rows: halfTheCPU("TLS"), batch: 1000, data: shape{lines: 1_500_000},
		conf: append(batched(1000), sink("ssl = true", "trust-all-certs = true")), prepare: serveTLS,
	},
	{
		name: "multiline", rows: []row{{title: "Multiline records, CPU", metric: cpu}}, oursOnly: true,
		batch: 1000, data: shape{lines: 1_000_000, text: stackTrace},
		conf: batched(1000, "multiline = true", `multilinePattern = ^\\s`, "multilinePatternBelong = previous", "multilineEventTimeoutSeconds = 1"),
		round: func(tr *trial, d dataset) figures {
			f := fromFiles(tr, d)
			delete(f, speed) // the last record waits for its timeout
			return f
		},
	},
	{
		name: "gbk", rows: []row{{title: "GBK through TAILDIR, CPU", metric: cpu}}, oursOnly: true,
		batch: 1000, data: shape{lines: 1_000_000, text: gbkLine}, conf: batched(1000, "inputCharset = GBK"),
	},
	{name: "short-lines", rows: halfTheCPU("Lines of 20 bytes"), batch: 1000, data: shape{lines: 3_000_000, text: shortLine}, conf: batched(1000)},
	{
		name: "long-lines", rows: halfTheCPU("Lines of 64 KiB"), batch: 100, data: shape{lines: 6000, step: 100, text: longLine},
		conf: append(batched(100), "a1.channels.c1.capacity = 1000"),
	},
	{name: "byte-offset", rows: halfTheCPU("byteOffsetHeader"), batch: 1000, data: shape{lines: 1_500_000}, conf: batched(1000, "byteOffsetHeader = true")},
	{name: "spooldir", rows: halfTheCPU("spooldir"), batch: 1000, data: shape{lines: 400_000, files: 4}, conf: spooldir()},
	{
		name: "spooldir-gbk", rows: halfTheCPU("spooldir with GBK"), batch: 1000,
		data: shape{lines: 400_000, files: 4, text: gbkLine}, conf: spooldir("inputCharset = GBK"),
	},
	{
		name: "exec", rows: halfTheCPU("exec"), batch: 1000, data: shape{lines: 1_500_000},
		conf:    []string{Under("a1.sources.r1", "type = exec", "command = cat @DIR/pipe", "batchSize = 1000")},
		prepare: openPipe, round: throughPipe,
	},
	{name: "avro", rows: halfTheCPU("avro source"), batch: 1000, data: shape{lines: 1_000_000}, prepare: listen("avro", "bind"), round: fromBareLoop},
	{
		name: "scribe", rows: halfTheCPU("scribe source"), batch: 1000, data: shape{lines: 1_000_000},
		prepare: listen(scribeType, "bind"), round: fromScribe,
	},
	{name: "http", rows: halfTheCPU("http source"), batch: 1000, data: shape{lines: 500_000}, prepare: listen("http", "bind"), round: fromHTTP},
	{
		name: "scribe-small", rows: halfTheCPU("scribe source, 100 events a call"), batch: 100, data: shape{lines: 500_000},
		moreWarmUps: 7, prepare: listen(scribeType, "bind"), round: fromScribe,
	},
	{
		name: "http-small", rows: halfTheCPU("http source, 100 events a request"), batch: 100, data: shape{lines: 300_000},
		moreWarmUps: 7, prepare: listen("http", "bind"), round: fromHTTP,
	},
	{name: "netcat", rows: halfTheCPU("netcat source"), batch: 1000, data: shape{lines: 200_000}, prepare: listen("netcat", "bind"), round: fromStream},
	{
		name: "syslogtcp", rows: halfTheCPU("syslogtcp source"), batch: 1000, data: shape{lines: 100_000, text: syslogLine},
		prepare: listen("syslogtcp", "host"), round: fromStream,
	},
	{
		name: "syslogudp", rows: halfTheCPU("syslogudp source"), batch: 1000, data: shape{lines: 100_000, text: syslogLine},
		prepare: listen("syslogudp", "host"), round: fromDatagrams,
	},
	{
		name: "file-roll", rows: halfTheCPU("file_roll"), batch: 1000, data: shape{lines: 1_000_000}, round: intoRolledFile,
		conf: append(batched(1000), sink("type = file_roll", "sink.directory = @DIR", "sink.rollInterval = 0", "sink.batchSize = 1000")),
	},
	{
		name: "spool", batch: 1000, data: shape{lines: 200_000}, round: throughSpool,
		rows: append(halfTheCPU("Filling the spool or file channel"), row{title: "Draining it, CPU", metric: drainCPU, gain: 2}),
		conf: append(batched(1000), Under("a1.channels.c1", "type = file", "capacity = 1000000", "transactionCapacity = 10000",
			"checkpointDir = @DIR/checkpoint", "dataDirs = @DIR/data")),
		prepare: func(tr *trial) { tr.monitor = withMonitor(tr.t, tr.Agent) },
	},
}

func serveTLS(tr *trial) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(tr.t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "localhost"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Must(tr.t, err)
	tr.Collector.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
}

func openPipe(tr *trial) {
	path := filepath.Join(tr.Dir, "pipe")
	Must(tr.t, syscall.Mkfifo(path, 0o600))
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	Must(tr.t, err)
	tr.t.Cleanup(func() { _ = pipe.Close() })
	tr.pipe = pipe
}

func throughPipe(tr *trial, d dataset) figures {
	Must(tr.t, tr.pipe.SetWriteDeadline(time.Now().Add(Patience)))
	return tr.timed(d, func() { tr.pour(d, tr.pipe) })
}

func (tr *trial) pour(d dataset, to io.Writer) {
	f, err := os.Open(d.paths[0])
	Must(tr.t, err)
	defer f.Close()
	_, err = io.Copy(to, f)
	Must(tr.t, err)
}

func intoRolledFile(tr *trial, d dataset) figures {
	var files []string
	tr.WaitFor("the output file", func() bool { files, _ = filepath.Glob(filepath.Join(tr.Dir, "[0-9]*-1")); return len(files) == 1 })
	f := tr.polled(d, func() int {
		info, err := os.Stat(files[0])
		Must(tr.t, err)
		return int(info.Size())
	}, d.bytes)

	rolled, err := os.Open(files[0])
	Must(tr.t, err)
	defer rolled.Close()
	_, err = rolled.Seek(-int64(d.bytes), io.SeekEnd)
	Must(tr.t, err)
	var got total
	for lines := bufio.NewScanner(rolled); lines.Scan(); {
		got.add(lines.Bytes())
	}
	if got != d.want {
		tr.t.Fatalf("the file gained %v, want %v", got, d.want)
	}
	return f
}

// throughSpool reports the filling, with the collector down, and the draining's CPU.
func throughSpool(tr *trial, d dataset) figures {
	tr.WaitFor("an empty channel", func() bool { return tr.channelCounter("ChannelSize") == 0 })
	tr.Collector.Down()
	f := tr.polled(d, func() int { return tr.channelCounter("EventPutSuccessCount") }, d.lines)
	f[drainCPU] = tr.timed(d, func() { tr.Collector.Up() })[cpu]
	return f
}

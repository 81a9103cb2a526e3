//go:build interop

package source_test

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

// clientZone is not UTC, so that a time without a zone shows how it was read.
const clientZone = "TZ=Asia/Shanghai"

// clientCase is one source and what real clients send it. Its events carry its name.
type clientCase struct {
	name, conf string
	events     int
	drive      func(c *clients)
}

// clients runs programs against one source, and notes what they are told.
type clients struct {
	t       *testing.T
	port    string
	replies []string
}

func (c *clients) run(stdin, program string, args ...string) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(cmd.Environ(), clientZone)
	reply, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v: %s", cmd, err, reply)
	}
	c.replies = append(c.replies, string(reply))
}

func (c *clients) nc(text string) { c.run(text, "nc", "-N", "127.0.0.1", c.port) }

func (c *clients) logger(transport string) {
	for _, format := range []string{"--rfc3164", "--rfc5424=notq", "--rfc5424=notime,nohost"} {
		c.run("", "logger", "-n", "127.0.0.1", "-P", c.port, transport, format, "-p", "local3.err", "-t", "app", "日志 "+format)
	}
}

func (c *clients) curl(scheme, contentType, body string, args ...string) {
	c.run(body, "curl", append([]string{"-sS", "--noproxy", "*", "-o", filepath.Join(c.t.TempDir(), "page"), "-w", "%{http_code}",
		"-H", "Content-Type: " + contentType, "--data-binary", "@-", scheme + "://127.0.0.1:" + c.port + "/path"}, args...)...)
}

var syslogSamples = []string{
	"no priority",
	"<>empty priority",
	"<1234>long priority",
	"<13>only a priority",
	"<13>Oct 11 22:14:15 su: no host",
	"<13>Oct 11 22:14:15 web carriage return\r",
	"<34>Oct 11 22:14:15 web.example su: 日志",
	"<34>Jun  1 02:03:04 10.0.0.1 one digit",
	"<34>1 Mar 5 02:03:04 web with a version",
	"<34>Foo 11 22:14:15 web no such month",
	"<034>Oct 11 22:14:15 web ",
	`<165>1 2003-10-11T22:14:15Z web app 7 ID [a@1 b="c"] structured`,
	"<165>1 2003-10-11T22:14:15-07:00 web offset",
	"<165>1 2003-10-11T22:14:15.003999+08:00 web fraction",
	"<165>1 2003-10-11T22:14:15 - no zone",
	"<165>2003-13-41T22:14:15Z web no version",
	"<999>1 - - nothing",
}

func clientCases(keystore, certificate string) []clientCase {
	const json = "application/json"
	samples := func(c *clients) {
		for _, message := range syslogSamples {
			c.nc("\n" + message + "\n")
		}
	}
	return []clientCase{
		{"seq", "type = seq\ntotalEvents = 30\nbatchSize = 7", 30, nil},
		{"exec", "type = exec\nshell = /bin/sh -c\nbatchTimeout = 100\n" + `command = printf 'a\\nb\\r\\nc\\r\\r\\346\\227\\245\\nlast'`, 6, nil},
		{"gbk", "type = exec\ncharset = GBK\n" + `command = printf \\310\\325\\n`, 1, nil},
		{"utf16", "type = exec\ncharset = UTF-16\n" + `command = printf \\377\\376a\\000\\n\\000\\n\\000\\012\\116`, 3, nil},
		{"netcat", "type = netcat\nbind = 127.0.0.1\nmax-line-length = 6", 5, func(c *clients) {
			c.nc("one\ncr\r\n\n日志日志日\n")
			c.nc("short\nlonger")
		}},
		{"latin", "type = netcat\nbind = 127.0.0.1\nencoding = ISO-8859-1\nack-every-event = false", 1, func(c *clients) { c.nc("caf\xe9\n") }},
		{"tcp", "type = syslogtcp\nhost = 127.0.0.1\nclientIPHeader = ip\nclientHostnameHeader = from", len(syslogSamples) + 3, func(c *clients) {
			samples(c)
			c.logger("--tcp")
		}},
		{"keepall", "type = syslogtcp\nhost = 127.0.0.1\nkeepFields = all", len(syslogSamples), samples},
		{"keepsome", "type = syslogtcp\nhost = 127.0.0.1\nkeepFields = priority version timestamp hostname", len(syslogSamples), samples},
		{"udp", "type = syslogudp\nhost = 127.0.0.1\nclientIPHeader = ip", 3, func(c *clients) { c.logger("--udp") }},
		{"http", "type = http\nbind = 127.0.0.1", 10, func(c *clients) {
			c.curl("http", json, `[{"headers":{"a":"é","n":1.50,"t":true},"body":"日志\n\ud83d\ude00 \ud83d"},{"headers":{}},{"body":42}]`)
			c.curl("http", "text/plain; charset=utf-8", "\uFEFF[{'headers':{k:v},'body':'é'}, /* note */ {headers:[],body:bare,other:[{}]}]")
			c.curl("http", json+"; charset=UTF-16", "\xff\xfe"+strings.Join(strings.Split(`[{body:a},{body:""}] `, ""), "\x00")+"\x00")
			c.curl("http", json+"; charset=UTF-32", "\x00\x00\x00"+strings.Join(strings.Split(`[{body:b}]`, ""), "\x00\x00\x00"))
			c.curl("http", json, `[{"body":"get"}]`, "-X", "GET")
			c.curl("http", json, `[{"body":"`+strings.Repeat("x", 200_000)+`"}]`, "-H", "Transfer-Encoding: chunked")
			for _, request := range []string{`[]`, `[{"body":"torn"`, `{"body":"no list"}`, `[{"body":{"a":1}}]`} {
				c.curl("http", json, request)
			}
			c.curl("http", json+"; charset=GBK", `[{"body":"x"}]`)
			c.curl("http", json, `[]`, "-X", "PUT")
			c.curl("http", json, `[]`, "-X", "OPTIONS")
		}},
		{"https", "type = http\nbind = 127.0.0.1\nssl = true\nkeystore-password = secret\nkeystore = " + keystore, 1, func(c *clients) {
			c.curl("https", json, `[{"body":"secure"}]`, "--cacert", certificate)
		}},
	}
}

// driveClients runs all cases in one agent, and returns its events and replies.
func driveClients(t *testing.T, newHost func(testing.TB, ...string) *testkit.Host, cases []clientCase) ([]testkit.Event, []string) {
	conf, names, ports, total := []string{"a1.channels.c1.keep-alive = 1"}, "a1.sources =", map[string]int{}, 0
	for _, c := range cases {
		lines := append(strings.Split(c.conf, "\n"), "channels = c1", "interceptors = i",
			"interceptors.i.type = static", "interceptors.i.key = case", "interceptors.i.value = "+c.name)
		if c.drive != nil {
			ports[c.name] = testkit.FreePort(t)
			lines = append(lines, fmt.Sprint("port = ", ports[c.name]))
		}
		conf, names, total = append(conf, testkit.Under("a1.sources."+c.name, lines...)), names+" "+c.name, total+c.events
	}
	h := newHost(t, append(conf, names)...)
	h.Env = append(h.Env, clientZone, "LC_ALL=C.UTF-8")
	h.Run()
	defer h.Kill()
	user := clients{t: t}
	for _, c := range cases {
		switch isFlume := h.Program != ""; {
		case c.drive == nil:
			continue
		case c.name != "udp":
			h.AwaitPort(ports[c.name])
		case isFlume:
			h.AwaitLog("name: udp started")
		default:
			h.AwaitLog(testkit.Address(ports[c.name]))
		}
		user.port = strconv.Itoa(ports[c.name])
		c.drive(&user)
	}
	h.Collector.AwaitCount(total)
	events := h.Collector.Events()
	for _, e := range events {
		if ms, _ := strconv.ParseInt(e.Headers["timestamp"], 10, 64); time.Since(time.UnixMilli(ms)).Abs() < 10*time.Minute {
			e.Headers["timestamp"] = "now"
		}
	}
	slices.SortStableFunc(events, func(a, b testkit.Event) int {
		return strings.Compare(a.Headers["case"]+a.Body, b.Headers["case"]+b.Body)
	})
	return events, user.replies
}

func TestInteropRealClients(t *testing.T) {
	keystore, certificate := filepath.Join(t.TempDir(), "server.jks"), filepath.Join(t.TempDir(), "server.pem")
	keytool, store := clients{t: t}, []string{"-keystore", keystore, "-storepass", "secret", "-alias", "a"}
	keytool.run("", "keytool", append(store, "-genkeypair", "-keyalg", "RSA", "-dname", "CN=a", "-ext", "san=ip:127.0.0.1")...)
	keytool.run("", "keytool", append(store, "-exportcert", "-rfc", "-file", certificate)...)
	cases := clientCases(keystore, certificate)
	got, gotReplies := driveClients(t, testkit.NewHost, cases)
	flume.Each(t, func(t *testing.T, v flume.Version) {
		want, wantReplies := driveClients(t, v.NewHost, cases)
		flume.SameEvents(t, got, want)
		if !slices.Equal(gotReplies, wantReplies) {
			t.Errorf("replies differ:\nflumetail %q\nFlume     %q", gotReplies, wantReplies)
		}
	})
}

func TestInteropScribeClient(t *testing.T) {
	t.Setenv("LC_ALL", "C.UTF-8")
	flume.Each(t, func(t *testing.T, v flume.Version) {
		port := testkit.FreePort(t)
		h := testkit.NewHost(t, testkit.Under("a1.sources.r1",
			"type = org.apache.flume.source.scribe.ScribeSource", "bind = 127.0.0.1", fmt.Sprint("port = ", port)))
		h.Run()
		h.AwaitPort(port)
		var want []testkit.Event
		for line := range strings.Lines(v.Java(t, "testdata/ScribeCalls.java", "", strconv.Itoa(port))) {
			headers, encoded, _ := strings.Cut(line, " ")
			body, err := base64.StdEncoding.DecodeString(encoded)
			testkit.Must(t, err)
			e := testkit.Event{Headers: map[string]string{}, Body: string(body)}
			if key, value, ok := strings.Cut(strings.Trim(headers, "{}"), "="); ok {
				e.Headers[key] = value
			}
			want = append(want, e)
		}
		if len(want) != 1010 {
			t.Errorf("Flume made %d events", len(want))
		}
		flume.SameEvents(t, h.Collector.Events(), want) // no wait: an OK means that they have arrived
	})
}

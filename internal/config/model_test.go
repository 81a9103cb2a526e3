package config

import (
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

func TestTimesAndSizes(t *testing.T) {
	cfg := model(t, taildir, "R.idleTimeout = 9223372036854775807", "R.writePosInterval = 1m 30s", "R.maxLineLength = 64 KiB",
		"R.multiline = TRUE", "R.multilineEventTimeoutSeconds = +07", "R.inputCharset = utf8", "K.request-timeout = 999")
	tail := source[*Taildir](t, cfg)
	equal(t, tail.IdleTimeout, time.Duration(math.MaxInt64).Truncate(time.Millisecond))
	equal(t, tail.WritePosInterval, 90*time.Second)
	equal(t, tail.MaxLineLength, 65536)
	equal(t, tail.Multiline.Timeout, 7*time.Second)
	equal(t, tail.InputCharset, UTF8)
	equal(t, as[*AvroSink](t, cfg.Sinks[0].Settings).RequestTimeout, 20*time.Second)
}

func TestFileGroups(t *testing.T) {
	tail := source[*Taildir](t, model(t, taildir, "R.filegroups = web app f1", "R.filegroups.web = ./a//b/../x", `R.filegroups.app = y\\.log`,
		"R.headers.web.a.b = c", `R.paths = "my logs/**/*.{log,txt}" b.log`, "R.headers.paths.k = v", "R.exclude = *.gz **/old/* tmp/*"))
	slashed := func(path string) string { return filepath.ToSlash(abs(t, path)) }
	app := FileGroup{Name: "app", Dir: abs(t, ""), NamePattern: `y\.log`}
	if onWindows {
		app.Dir, app.NamePattern = abs(t, "y"), ".log"
	}
	equal(t, tail.Groups, []FileGroup{
		app,
		{Name: "web", Dir: abs(t, "") + filepath.FromSlash("/./a/b/.."), NamePattern: "x", Headers: pairs{"a.b": "c"}},
		{Name: "f1", Dir: abs(t, "logs"), NamePattern: ".*log"},
		{Name: "paths", Paths: []string{slashed("my logs/**/*.{log,txt}"), slashed("b.log")}, Headers: pairs{"k": "v"}},
	})
	equal(t, tail.Exclude, []string{"*.gz", "**/old/*", slashed("tmp/*")})
}

func TestSplitPattern(t *testing.T) {
	for pattern, want := range map[string][2]string{
		`/a/b\.log`:      {"/a", `b\.log`},
		`/b`:             {"/", "b"},
		`E:\.*`:          {`E:\`, ".*"},
		`E:/logs/a\.log`: {"E:/logs", `a\.log`},
		`\\host\s\a.*`:   {`\\host\s`, "a.*"},
	} {
		dir, name := splitPattern(pattern)
		equal(t, [2]string{dir, name}, want)
	}
}

func TestPositionFilePaths(t *testing.T) {
	t.Chdir(testkit.TempDir(t))
	position := func(path string) string {
		return source[*Taildir](t, model(t, taildir, "R.positionFile = "+path)).PositionFile
	}
	equal(t, position("pos.json"), abs(t, "pos.json"))
	equal(t, position("~/pos.json"), abs(t, "home/pos.json"))

	equal(t, os.Mkdir("~", 0o700), nil) // as Flume does
	equal(t, os.WriteFile("~/pos.json", nil, 0o600), nil)
	equal(t, position("~/pos.json"), abs(t, "~/pos.json"))
}

func TestOtherSources(t *testing.T) {
	spool := source[*Spooldir](t, model(t, base, "R.type = spooldir", "R.spoolDir = in", "R.consumeOrder = YOUNGEST",
		"R.bufferMaxLineLength = 9", "R.deserializer.maxLineLength = 5"))
	equal(t, []string{spool.Dir, spool.DirAsWritten, spool.TrackerDir}, []string{abs(t, "in"), "in", abs(t, "in/.flumespool")})
	equal(t, spool.ConsumeOrder, YoungestFirst)
	equal(t, spool.MaxLineLength, 9)

	blob := source[*Spooldir](t, model(t, base, "R.type = spooldir", "R.spoolDir = in",
		"R.deserializer = org.apache.flume.sink.solr.morphline.BlobDeserializer$Builder", "R.deserializer.maxBlobLength = 7"))
	equal(t, blob.Deserializer, BlobDeserializer)
	equal(t, blob.MaxBlobLength, 7)

	scribe := source[*Scribe](t, model(t, base, "R.type = org.apache.flume.source.scribe.ScribeSource", "R.maxReadBufferBytes = -1"))
	equal(t, scribe.Address(), "0.0.0.0:1499")
	equal(t, scribe.MaxFrameBytes, 16384000)

	syslog := source[*Syslog](t, model(t, base, "R.type = syslogudp", "R.host = [::1]", "R.port = 514", "R.keepFields = Priority, hostname"))
	equal(t, syslog.Address(), "[::1]:514")
	equal(t, syslog.EventSize, 65536)
	equal(t, syslog.KeepFields, []string{"priority", "hostname"})
	equal(t, source[*Syslog](t, model(t, base, "R.type = syslogtcp", "R.port = 1", "R.keepFields = true")).KeepFields, []string{"all"})

	avro := source[*AvroSource](t, model(t, base, "R.type = avro", "R.bind = ::", "R.port = 1", "R.ipFilter = true",
		"R.ipFilterRules = allow:name:localhost, deny:ip:fe80::*"))
	equal(t, avro.IPRules, []IPRule{{Allow: true, ByName: true, Pattern: "localhost"}, {Pattern: "fe80::*"}})
}

func TestInterceptors(t *testing.T) {
	cfg := model(t, seq, "R.interceptors = z i a",
		"R.interceptors.a.type = remove_header", "R.interceptors.a.withName = w", "R.interceptors.a.fromList = x , y",
		"R.interceptors.z.type = org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder",
		"I.type = REGEX_EXTRACTOR", `I.regex = (\\S+) (.*)`, "I.serializers = t s", "I.serializers.s.name = rest", "I.serializers.s.type = default",
		"I.serializers.t.name = time", "I.serializers.t.pattern = yyyy-MM-dd",
		"I.serializers.t.type = org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer")
	equal(t, cfg.Sources[0].Interceptors, []Interceptor{
		{"z", &UUID{HeaderName: "id", PreserveExisting: true}},
		{"i", &RegexExtractor{`(\S+) (.*)`, []Extraction{{"time", "yyyy-MM-dd"}, {"rest", ""}}}},
		{"a", &RemoveHeader{Names: []string{"w", "x", "y"}}},
	})
}

func TestGlobalSSLSettings(t *testing.T) {
	in := input(t, base, "R.type = http", "R.port = 1", "R.enableSSL = true", "R.keystorePassword = own", "K.ssl = true", "K.truststore-type = jks")
	in.Properties = pairs{"javax.net.ssl.trustStore": "property.jks", "javax.net.ssl.trustStoreType": "PKCS12", "flume.ssl.exclude.protocols": "TLSv1,TLSv1.1"}
	in.Env = pairs{
		"FLUME_SSL_TRUSTSTORE_PATH": "variable.jks", "FLUME_SSL_TRUSTSTORE_PASSWORD": "variable",
		"FLUME_SSL_KEYSTORE_PATH": "key.p12", "FLUME_SSL_KEYSTORE_PASSWORD": "variable", "FLUME_SSL_KEYSTORE_TYPE": "pkcs12",
	}
	cfg, _ := mustLoad(t, in)
	old := []string{"TLSv1", "TLSv1.1"}
	equal(t, as[*AvroSink](t, cfg.Sinks[0].Settings).TLS.TLS, TLS{
		Enabled: true, KeystoreType: JKS, Truststore: abs(t, "property.jks"), TruststorePassword: "variable", TruststoreType: JKS, ExcludeProtocols: old,
	})
	equal(t, source[*HTTP](t, cfg).TLS.TLS, TLS{
		Enabled: true, Keystore: abs(t, "key.p12"), KeystorePassword: "own", KeystoreType: PKCS12, TruststoreType: JKS, ExcludeProtocols: old,
	})
}

func TestFailoverOrder(t *testing.T) {
	const failover = group + "G.processor.type = failover"
	equal(t, model(t, failover, "G.processor.priority.k1 = 1", "G.processor.priority.k2 = 5").Groups[0].Sinks, []string{"k2", "k1"})
	equal(t, model(t, failover, "G.processor.priority.k1 = -5").Groups[0].Sinks, []string{"k2", "k1"})
	equal(t, model(t, failover, "G.sinks = k2 k1").Groups[0].Sinks, []string{"k1", "k2"})
	equal(t, model(t, failover, "G.sinks = k2").Groups, nil)
}

func TestGroupAcrossChannels(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, group, "G.processor.type = load_balance", "K.hosts = a:1 b:2",
		"a1.channels = c1 c2", "a1.channels.c2.type = memory", "a1.sinks.k2.channel = c2", "R.channels = c1 c2"))
	contains(t, warnings, "different channels")
	equal(t, len(cfg.Groups), 1)
	equal(t, cfg.Groups[0].Channel, "c1")
	equal(t, cfg.Groups[0].Sinks, []string{"k1.1", "k1.2"})
}

func TestHosts(t *testing.T) {
	addresses := func(cfg *Config) (list []string) {
		for _, sink := range cfg.Sinks {
			list = append(list, sink.Name+" "+sink.Channel+" "+as[*AvroSink](t, sink.Settings).Address())
		}
		return list
	}
	cfg := model(t, baseTOML, "hosts = ['a:1', '[::1]:2']")
	equal(t, addresses(cfg), []string{"out.1 out a:1", "out.2 out [::1]:2"})
	equal(t, cfg.Groups[0].Processor, LoadBalance)
	equal(t, addresses(model(t, hostTOML)), []string{"out out h:1"})

	cfg = model(t, seq, "K.client.type = DEFAULT_FAILOVER", "K.hosts = h2 h1", "K.hosts.h2 = b:2")
	equal(t, addresses(cfg), []string{"k1.h1 c1 collector:4545", "k1.h2 c1 b:2"})
	equal(t, cfg.Groups[0].Processor, Failover)
	equal(t, cfg.Groups[0].Sinks, []string{"k1.h2", "k1.h1"})
}

func TestOptionalChannelsInTOML(t *testing.T) {
	const second = "[sinks.copy]\ntype = 'null'"
	for text, want := range map[string][]string{
		"":                               {"out"},
		"[channels.disk]\ntype = 'file'": {"disk"},
		second:                           {"copy", "out"},
		second + "\nchannel = 'out'":     {"out"},
		second + "\n[sinkgroups.g]\nsinks = ['out', 'copy']\nprocessor.type = 'failover'": {"g"},
	} {
		cfg := model(t, hostTOML, text)
		equal(t, cfg.Sources[0].Channels, want)
		equal(t, len(cfg.Channels), len(want))
	}
}

func TestSelectors(t *testing.T) {
	const two = twoSinks + "a1.channels = c1 c2 c3\na1.channels.c2.type = file\na1.channels.c3.type = memory\na1.sinks.k2.channel = c2\nR.channels = c3 c2 c1"
	cfg := model(t, two, "R.selector.optional = c2 c3")
	equal(t, cfg.Sources[0].Channels, []string{"c1", "c2"})
	equal(t, cfg.Sources[0].Selector.Optional, []string{"c2"})

	cfg = model(t, two, "R.selector.type = multiplexing", "R.selector.header = h", `R.selector.mapping.a.b\ c = c1 c2`,
		"R.selector.optional.x = c2", "R.selector.optional.y = c3", "R.selector.default = c1")
	equal(t, cfg.Sources[0].Selector, Selector{
		Type: Multiplexing, Header: "h", Policy: RoundRobin, Default: []string{"c1"},
		Mapping: map[string][]string{"a.b c": {"c1", "c2"}}, OptionalMapping: map[string][]string{"x": {"c2"}},
	})
}

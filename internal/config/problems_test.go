package config

import "testing"

const (
	twoSinks = seq + "a1.sinks = k1 k2\na1.sinks.k2.type = null\na1.sinks.k2.channel = c1\n"
	group    = twoSinks + "a1.sinkgroups = g\nG.sinks = k1 k2\n"
	chain    = seq + "R.interceptors = i\n"
	hostTOML = baseTOML + "hosts = ['h:1']\n"
)

func TestErrors(t *testing.T) {
	for _, c := range [][2]string{
		{base, "a1.sources.r1.type: is required"},
		{seq + "K.type = hdfs", "belongs on the Java tier"},
		{seq + "K.type = org.apache.flume.sink.kafka.KafkaSink", "belongs on the Java tier"},
		{seq + "K.type = avro # comment", commentHint},
		{seq + `K.type = "avro"`, "quotes are part of the value"},
		{seq + "R.type = taildri", "did you mean taildir?"},
		{seq + "R.type = thrift", sourceAdvice},
		{seq + "C.type = org.apache.flume.channel.kafka.KafkaChannel", channelAdvice},
		{seq + "C.type = file\nC.encryption.activeKey = k", "the spool is not encrypted"},
		{seq + "K.port = 4545 # collector", commentHint},
		{seq + "K.port =", "a1.sinks.k1.port: is required"},
		{seq + "K.hostname = collector:4545", "without scheme or port"},
		{seq + "K.hostname = collector # main", commentHint},
		{seq + "K.channel = c2", `no channel is named "c2"`},
		{seq + "K.channel = c1 c2", "a sink has one channel"},
		{seq + "K.client.type = thrift", "thrift is not supported"},
		{seq + "K.hosts = a:1 b:99999", "each host is HOST:PORT"},
		{seq + "K.ssl = true\nK.verify-hostname = yes", `"yes" is not true or false`},
		{seq + "C.spoolMaxBytes = 1 gig", "a size such as"},
		{seq + "R.channels = c1,c2", "names are separated by spaces"},
		{seq + "a1.sources = R1", "did you mean r1?"},
		{seq + "a1.sources =", "lists the names in use, such as r1"},
		{seq + "a1.sinks = k1 k2", `"k2" has no keys such as a1.sinks.k2.type`},
		{seq + "a1.channels = c1 c2\na1.channels.c2.type = memory\nR.channels = c1 c2", "the channel c2 has no sink"},
		{seq + "R.selector.type = multiplexing\nR.selector.mapping.x = c9", `selector.mapping.x: "c9" is not one of the source's channels`},
		{seq + "R.selector.type = multiplexing", "every event would be discarded"},
		{seq + "a1.configfilters = f\na1.configfilters.f.type = hadoop", "only env"},
		{group, "a1.sinkgroups.g.processor.type: is required"},
		{group + "G.processor.type = default", "is failover or load_balance"},
		{group + "G.processor.type = failover\nK.hosts = a:1 b:2", "cannot be inside the failover group g"},
		{chain, `"i" has no keys`},
		{chain + "I.type = com.example.Mask$Builder", interceptorAdvice},
		{chain + "I.type = regex_filter\nI.regex = (", "interceptors.i.regex: "},
		{chain + "I.type = search_replace\nI.searchPattern = a\nI.replaceString = $1", "interceptors.i.replaceString: "},
		{chain + "I.type = regex_extractor\nI.regex = (a)", "interceptors.i.serializers: is required"},
		{chain + "I.type = regex_extractor\nI.regex = (a)\nI.serializers = s\nI.serializers.s.name = t\n" +
			"I.serializers.s.type = millis\nI.serializers.s.pattern = yyyy-qq", "serializers.s.pattern: "},
		{taildir + "R.filegroups.f1 = logs/*.log", "the key paths takes globs"},
		{taildir + "R.filegroups.f1 = logs/a.log # main", commentHint},
		{taildir + "R.filegroups.f1 =", "no files are named"},
		{taildir + `R.positionFile = C:\temp\pos.json`, "write a backslash as"},
		{taildir + `R.positionFile = C:\users\pos.json`, "four hexadecimal digits"},
		{taildir + `R.positionFile = "pos.json"`, "remove the quotes"},
		{taildir + "R.inputCharset = klingon", "not a supported character set"},
		{taildir + "R.paths = logs/[a", "not a valid glob"},
		{taildir + `R.paths = "my logs/*`, "quote is not closed"},
		{taildir + "a1.sources = r1 r2\na1.sources.r2.type = taildir\na1.sources.r2.channels = c1\na1.sources.r2.paths = x",
			"a1.sources.r2.positionFile: the source r1 uses"},
		{base + "R.type = http\nR.port = 1\na1.sources = r1 r2\na1.sources.r2.type = scribe\na1.sources.r2.channels = c1\na1.sources.r2.port = 1",
			"the source r1 listens on port 1 too"},
		{base + "R.type = netcat\nR.port = 1", "a1.sources.r1.bind: is required"},
		{base + "R.type = http\nR.port = 1\nR.enableSSL = true", "keystore: is required when ssl is true"},
		{base + "R.type = http\nR.port = 1\nR.ssl = true\nR.keystore = k\nR.client-auth = true", "truststore: is required"},
		{base + "R.type = http\nR.port = 1\nR.handler = com.example.Handler", "only JSONHandler"},
		{base + "R.type = avro\nR.bind = ::1\nR.port = 1\nR.ipFilter = true", "ipFilterRules: is required"},
		{base + "R.type = avro\nR.bind = ::1\nR.port = 1\nR.ipFilter = true\nR.ipFilterRules = permit:ip:*", "rules such as"},
		{seq + "K.hosts = a:1, b:2", "separated by spaces"},
		{hostTOML + "tls = true", "did you mean ssl?"},
		{hostTOML + "compression = 'deflate'", "did you mean compression-type?"},
		{hostTOML + "trust_store = 't'", "did you mean truststore?"},
		{hostTOML + "ssl = True", "lower case"},
		{hostTOML + "hostname = “h”", "curly quote"},
		{hostTOML + "[a1.sinks.x]\ntype = 'null'", "TOML has no agent name; write [sinks.NAME]"},
		{hostTOML + "[channels]\ntype = 'file'", "its table needs a name, as in [channels.NAME]"},
		{hostTOML + "ssl = 'yes'", "is not true or false"},
		{hostTOML + "connect-timeout = '5ms'", "below the minimum of 1000 milliseconds"},
		{hostTOML + "batch-size = [1]", "takes one value"},
		{hostTOML + "batch-size = 1.5", "fraction"},
		{hostTOML + `truststore = "C:\certs"`, "single quotes"},
		{hostTOML + "[sink.x]\ntype = 'null'", "did you mean sinks?"},
		{hostTOML + "[sinks.x]", "sinks.x.type: is required"},
		{hostTOML + "[sinks.'a.b']\ntype = 'null'", "must not contain a dot"},
		{hostTOML + "[[sources.app.interceptors]]\ntype = 'host'", "[sources.app.interceptors.NAME]"},
		{hostTOML + "[sources.s]\ntype = 'seq'\nchannels = ['ou']", "did you mean out?"},
	} {
		t.Run(c[1], func(t *testing.T) {
			problems := failure(t, input(t, c[0]))
			if contains(t, problems.Error(), c[1]); problems[0].Line == 0 {
				t.Errorf("no line in %v", problems)
			}
		})
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range [][2]string{
		{seq + "K.batchSize = 5", ":11: a1.sinks.k1.batchSize: has no effect: it is not a key of the avro sink; did you mean batch-size?"},
		{seq + "K.truststore = t.jks", "counts only when ssl is true"},
		{seq + "K.ssl = yes", "Flume reads it as false"},
		{seq + "K.ssl = true # on", commentHint},
		{seq + "K.request-timeout = 500", "the default applies"},
		{seq + "K.compression-type = gzip", "the default applies"},
		{seq + "K.port = 1", ":9: a1.sinks.k1.port: has no effect: line 11 sets it again"},
		{seq + "K.hosts = h1 h2\nK.hosts.h2 = b:2", "only the first host is used"},
		{seq + "C.transactionCapacity = 100", "has no effect: a sink's batch size"},
		{seq + "R.channels = c1 c2", `"c2" is left out`},
		{seq + "R.selector.mapping.x = c1", "counts only when type is multiplexing"},
		{seq + "R.selector.type = multiplexing\nR.selector.mapping.x = c1", "counted and discarded"},
		{seq + "a1.sources = r1 # the source", commentHint},
		{seq + "a1.sink.k1.port = 1", "did you mean sinks?"},
		{seq + "al.sinks.k1.port = 1", `no agent is named "al"; did you mean a1?`},
		{seq + "a1.channels = c1 c2\na1.channels.c2.type = file", "the channel c2 is left out"},
		{seq + "K.type = file_roll\nK.sink.directory = out\nK.rollInterval = 0", "did you mean sink.rollInterval?"},
		{chain + "I.type = regex_filter\nI.regex = \\d+", `write \\d to keep the backslash`},
		{chain + "I.type = static\nI.value = ${HOME}", "write ${env:HOME}"},
		{chain + "I.type = static\nI.value = ${env:UNSET}", "${env:UNSET} is not set"},
		{chain + "I.type = timestamp\nI.header = t", "the key is headerName"},
		{group + "G.processor.type = failover\nG.processor.priority.k1 = 1\nG.processor.priority.k2 = 1", "same priority"},
		{group + "G.processor.type = load_balance\nG.sinks = k1 k2 k3", `"k3" is left out`},
		{taildir + "R.filegroups = f1 f2", `"f2" is left out`},
		{taildir + "R.filegroups.f2 = x", "its group is not listed"},
		{taildir + "R.headers.f2.a = b", "no file group named f2"},
		{taildir + "R.positionFile = pos.json # here", "part of the path"},
		{base + "R.type = exec\nR.command = tail -F a.log | grep x", "set shell to"},
		{taildir + "R.headers.f1.site = paris # or rome", "part of the value"},
		{taildir + "R.fileHeader = true\nR.fileHeaderKey = path\t#路径", "part of the value"},
		{chain + "I.type = regex_filter\nI.regex = ERROR # only these", "part of the value"},
		{taildir + "R.headers.site = paris", "did you mean headers.GROUP.KEY?"},
		{taildir + "R.multiline.pattern = x", "did you mean multilinePattern?"},
		{taildir + "R.positionFile = $HOME/pos.json", "is a relative path; write ${env:HOME}"},
		{taildir + "R.paths = %LOGS%/*.log", "write ${env:LOGS}"},
		{taildir + "R.exclude = *.gz,*.tmp", "globs are separated by spaces"},
		{hostTOML + "[sources.b]\ntype = 'taildir'\npositionFile = 'p'\npaths = 'a/*.log /b/*.log'", "is one glob"},
		{hostTOML + "maxIoWorkers = 2", "has no effect"},
	} {
		t.Run(c[1], func(t *testing.T) {
			_, warnings := mustLoad(t, input(t, c[0]))
			contains(t, warnings, c[1])
		})
	}
}

func TestValuesThatOnlyResembleMistakes(t *testing.T) {
	for _, text := range []string{
		taildir + `R.exclude = *.{gz,tmp}, old.log "a,b.log"`,
		taildir + "R.exclude = *.{gz,tmp}, old.log",
		taildir + "R.headers.f1.room = floor#2 desk #7",
		chain + `I.type = regex_filter` + "\n" + `I.regex = order #\\d+`,
		hostTOML + "[sources.b]\ntype = 'taildir'\npositionFile = 'p'\npaths = 'my app/*.log'\nexclude = ['a,b']",
	} {
		_, warnings := mustLoad(t, input(t, text))
		equal(t, warnings, "")
	}
}

func TestAProblemIsOneLine(t *testing.T) {
	equal(t, Problem{File: "f", Line: 2, Key: "a\nb", Message: "m"}.String(), `f:2: "a\nb": m`)
}

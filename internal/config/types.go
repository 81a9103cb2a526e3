package config

import (
	"strings"

	"flumetail/internal/suggest"
)

const flumePackage = "org.apache.flume."

// componentType is a value of the key "type".
type componentType[T any] struct {
	name  string
	class string // after flumePackage
	new   func() T
	// inert holds the keys that never have an effect.
	inert excuses
}

const (
	noThreads = "flumetail has no thread pools"
	noBatches = "a sink's batch size alone bounds a batch"
	noWindow  = "a channel holds only a small window of events"
	noFiles   = "the spool takes the place of Flume's channel files"

	windowsTaildir = flumePackage + "source.wintaildir.TaildirSource"
)

func sourceTypes() []componentType[SourceSettings] {
	type settings = SourceSettings
	useHost := misplaced("a syslog source's address is its key host")
	return []componentType[settings]{
		{"taildir", "source.taildir.TaildirSource", func() settings { return &Taildir{} }, excuses{
			needless(noBatches):                           "batchSize",
			needless("files always take fair turns"):      "maxBatchCount",
			needless("changes are noticed at once"):       "backoffSleepIncrement",
			needless("renamed files are always followed"): "inodeOnly",
		}},
		{"spooldir", "source.SpoolDirectorySource", func() settings { return &Spooldir{} }, excuses{
			needless(noBatches): "batchSize bufferMaxLines",
			needless("reading resumes as soon as there is room"): "maxBackoff",
		}},
		{"exec", "source.ExecSource", func() settings { return &Exec{} }, excuses{
			needless(noBatches):                     "batchSize",
			needless("lines are sent as they come"): "batchTimeout",
		}},
		{"scribe", "source.scribe.ScribeSource", func() settings { return &Scribe{} }, excuses{needless(noThreads): "workerThreads"}},
		{"netcat", "source.NetcatSource", func() settings { return &Netcat{} }, excuses{misplaced("the limit is max-line-length"): "maxFrameBytes"}},
		{"syslogtcp", "source.SyslogTcpSource", func() settings { return &Syslog{} }, excuses{useHost: "bind"}},
		{"syslogudp", "source.SyslogUDPSource", func() settings { return &Syslog{UDP: true} }, excuses{
			useHost:                             "bind",
			misplaced("UDP has no TLS"):         "ssl",
			misplaced("UDP has no connections"): "maxConnections idleTimeout",
			needless("a datagram is one event, of up to 65536 bytes"): "eventSize maxFrameBytes",
		}},
		{"http", "source.http.HTTPSource", func() settings { return &HTTP{} }, nil},
		{"avro", "source.AvroSource", func() settings { return &AvroSource{} }, excuses{needless(noThreads): "threads"}},
		{"seq", "source.SequenceGeneratorSource", func() settings { return &Seq{} }, excuses{needless(noBatches): "batchSize"}},
	}
}

func channelTypes() []componentType[*Channel] {
	inert := excuses{
		needless(noBatches): "transactionCapacity",
		needless("a source waits for room for as long as it takes"): "keep-alive",
		needless(noWindow): "byteCapacity byteCapacityBufferPercentage memoryCapacity overflowCapacity overflowTimeout overflowDeactivationThreshold avgEventSize",
		needless(noFiles): "checkpointDir checkpointInterval checkpointOnClose useDualCheckpoints backupCheckpointDir compressBackupCheckpoint " +
			"maxFileSize minimumRequiredSpace fsyncPerTransaction fsyncInterval use-fast-replay use-log-replay-v1 write-timeout checkpoint-timeout",
	}
	durable := func() *Channel { return &Channel{Durable: true} }
	return []componentType[*Channel]{
		{"memory", "channel.MemoryChannel", func() *Channel { return &Channel{} }, inert},
		{"file", "channel.file.FileChannel", durable, inert},
		{"spillablememory", "channel.SpillableMemoryChannel", durable, inert},
	}
}

func sinkTypes() []componentType[SinkSettings] {
	type settings = SinkSettings
	return []componentType[settings]{
		{"avro", "sink.AvroSink", func() settings { return &AvroSink{} }, excuses{
			needless(noThreads): "maxIoWorkers", needless("a batch is tried until it is delivered"): "max-attempts",
		}},
		{"file_roll", "sink.RollingFileSink", func() settings { return &FileRoll{} }, nil},
		{"logger", "sink.LoggerSink", func() settings { return &Logger{} }, nil},
		{"null", "sink.NullSink", func() settings { return &Null{} }, nil},
	}
}

func interceptorTypes() []componentType[InterceptorSettings] {
	type settings = InterceptorSettings
	return []componentType[settings]{
		{"timestamp", "interceptor.TimestampInterceptor$Builder", func() settings { return &Timestamp{} }, excuses{
			misplaced("Flume ignores it too; the key is headerName"): "header",
		}},
		{"host", "interceptor.HostInterceptor$Builder", func() settings { return &Host{} }, nil},
		{"static", "interceptor.StaticInterceptor$Builder", func() settings { return &Static{} }, nil},
		{"regex_filter", "interceptor.RegexFilteringInterceptor$Builder", func() settings { return &RegexFilter{} }, nil},
		{"regex_extractor", "interceptor.RegexExtractorInterceptor$Builder", func() settings { return &RegexExtractor{} }, nil},
		{"search_replace", "interceptor.SearchAndReplaceInterceptor$Builder", func() settings { return &SearchReplace{} }, nil},
		{"remove_header", "interceptor.RemoveHeaderInterceptor$Builder", func() settings { return &RemoveHeader{} }, nil},
		{"uuid", "sink.solr.morphline.UUIDInterceptor$Builder", func() settings { return &UUID{} }, nil},
	}
}

// What to do about a type that is not supported.
const (
	sourceAdvice      = "run this source in a Java Flume agent"
	channelAdvice     = "use file or memory here, and keep a Kafka or JDBC channel on the Java tier"
	sinkAdvice        = "an HDFS, Kafka, database or custom sink belongs on the Java tier: send to a Flume collector with an avro sink"
	interceptorAdvice = "Java code cannot be loaded: move this interceptor to the collector's avro source"
)

// newComponent returns empty settings for the section's type, and the type's name.
func newComponent[T any](s *section, types []componentType[T], advice string) (settings T, name string, ok bool) {
	e := s.need("type")
	if e == nil {
		return settings, "", false
	}
	var names []string
	for _, t := range types {
		names = append(names, t.name)
		fork := t.name == "taildir" && strings.HasSuffix(strings.ToLower(e.text), ".taildirsource")
		if !fork && !strings.EqualFold(e.text, t.name) && !strings.EqualFold(e.text, flumePackage+t.class) {
			continue
		}
		for why, keys := range t.inert {
			s.ignore(why, keys)
		}
		e.short = quote(t.name)
		return t.new(), t.name, true
	}
	remedy := s.valueHint(e)
	if remedy == "" || strings.Contains(e.text, "$") {
		remedy = "; " + advice
		if hint := suggest.Hint(e.text, names); hint != "" && !strings.EqualFold(e.text, "netcatudp") {
			remedy = hint
		}
	}
	s.fail(e, "%s is not supported (the types are %s)%s", e.shown(), strings.Join(names, ", "), remedy)
	return settings, "", false
}

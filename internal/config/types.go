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
	// inert maps reasons to the keys, separated by spaces, that have no effect for that reason.
	inert map[string]string
}

const (
	noThreads = "flumetail has no thread pools"
	noWindow  = "a channel holds only a small window of events"
	noFiles   = "the spool takes the place of Flume's channel files"

	windowsTaildir = flumePackage + "source.wintaildir.TaildirSource"
)

func sourceTypes() []componentType[SourceSettings] {
	type settings = SourceSettings
	const useHost = "a syslog source's address is its key host"
	return []componentType[settings]{
		{"taildir", "source.taildir.TaildirSource", func() settings { return &Taildir{} }, nil},
		{"spooldir", "source.SpoolDirectorySource", func() settings { return &Spooldir{} }, map[string]string{"Flume ignores it too": "bufferMaxLines"}},
		{"exec", "source.ExecSource", func() settings { return &Exec{} }, nil},
		{"scribe", "source.scribe.ScribeSource", func() settings { return &Scribe{} }, map[string]string{noThreads: "workerThreads"}},
		{"netcat", "source.NetcatSource", func() settings { return &Netcat{} }, nil},
		{"syslogtcp", "source.SyslogTcpSource", func() settings { return &Syslog{} }, map[string]string{useHost: "bind"}},
		{"syslogudp", "source.SyslogUDPSource", func() settings { return &Syslog{UDP: true} }, map[string]string{
			useHost: "bind", "UDP has no TLS": "ssl", "a datagram is one event, of up to 65536 bytes": "eventSize",
		}},
		{"http", "source.http.HTTPSource", func() settings { return &HTTP{} }, nil},
		{"avro", "source.AvroSource", func() settings { return &AvroSource{} }, map[string]string{noThreads: "threads"}},
		{"seq", "source.SequenceGeneratorSource", func() settings { return &Seq{} }, nil},
	}
}

func channelTypes() []componentType[*Channel] {
	inert := map[string]string{
		"a sink's batch size alone bounds a batch": "transactionCapacity",
		noWindow: "byteCapacity byteCapacityBufferPercentage memoryCapacity overflowCapacity overflowTimeout overflowDeactivationThreshold avgEventSize",
		noFiles: "checkpointDir checkpointInterval checkpointOnClose useDualCheckpoints backupCheckpointDir compressBackupCheckpoint " +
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
		{"avro", "sink.AvroSink", func() settings { return &AvroSink{} }, map[string]string{
			noThreads: "maxIoWorkers", "a batch is tried until it is delivered": "max-attempts",
		}},
		{"file_roll", "sink.RollingFileSink", func() settings { return &FileRoll{} }, nil},
		{"logger", "sink.LoggerSink", func() settings { return &Logger{} }, nil},
		{"null", "sink.NullSink", func() settings { return &Null{} }, nil},
	}
}

func interceptorTypes() []componentType[InterceptorSettings] {
	type settings = InterceptorSettings
	return []componentType[settings]{
		{"timestamp", "interceptor.TimestampInterceptor$Builder", func() settings { return &Timestamp{} }, map[string]string{
			"Flume ignores it too; the key is headerName": "header",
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
		for reason, keys := range t.inert {
			for key := range strings.FieldsSeq(keys) {
				s.inert[key] = reason
			}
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

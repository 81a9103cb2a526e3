package config

import (
	"net"
	"strconv"
	"time"
)

// Sink is a sink with the channel that it drains.
type Sink struct {
	Name     string
	Channel  string
	Settings SinkSettings
}

// SinkSettings is one of *AvroSink, *FileRoll, *Logger and *Null.
type SinkSettings interface {
	// Type returns the short name of the type, as in "avro".
	Type() string
	// MaxBatch returns the most events that one call may carry.
	MaxBatch() int
	sink()
}

// Batching is what all sinks have.
type Batching struct {
	BatchSize int `key:"batchSize" default:"100" min:"1"`
}

// MaxBatch implements SinkSettings.
func (b Batching) MaxBatch() int { return b.BatchSize }

func (Batching) sink() {}

// AvroSink delivers to one collector.
type AvroSink struct {
	Hostname       string `key:"hostname"`
	Port           int    `key:"port" min:"1" max:"65535"`
	Batching       `rename:"batchSize=batch-size"`
	ConnectTimeout time.Duration `key:"connect-timeout" default:"20000" unit:"ms" min:"1000" lenient:"true"`
	RequestTimeout time.Duration `key:"request-timeout" default:"20000" unit:"ms" min:"1000" lenient:"true"`
	// ResetConnectionInterval is zero for never.
	ResetConnectionInterval time.Duration `key:"reset-connection-interval" unit:"s" min:"0" lenient:"true"`
	Compression             Compression   `key:"compression-type" default:"none" choices:"none deflate" lenient:"true"`
	CompressionLevel        int           `key:"compression-level" default:"6" min:"0" max:"9" lenient:"true" when:"compression-type=deflate" tuning:"true"`
	TLS                     ClientTLS
}

// Address returns the collector's address, for package net.
func (s *AvroSink) Address() string { return net.JoinHostPort(s.Hostname, strconv.Itoa(s.Port)) }

// FileRoll writes events to local files.
type FileRoll struct {
	Directory string `key:"sink.directory" required:"true" path:"true"`
	// RollInterval is zero for never.
	RollInterval time.Duration `key:"sink.rollInterval" default:"30" unit:"s"`
	Batching     `rename:"batchSize=sink.batchSize"`
	PathManager  PathManager `key:"sink.pathManager" default:"default" choices:"default rolltime"`
	Prefix       string      `key:"sink.pathManager.prefix"`
	Extension    string      `key:"sink.pathManager.extension"`

	Serializer        Serializer `key:"sink.serializer" default:"text" choices:"text header_and_text avro_event"`
	AppendNewline     bool       `key:"sink.serializer.appendNewline" default:"true" when:"sink.serializer=text|header_and_text"`
	CompressionCodec  string     `key:"sink.serializer.compressionCodec" default:"null" choices:"null deflate snappy zstandard" when:"sink.serializer=avro_event"`
	SyncIntervalBytes int        `key:"sink.serializer.syncIntervalBytes" default:"2048000" unit:"bytes" min:"32" max:"1073741824" when:"sink.serializer=avro_event"`
}

// leastRollBatch lets many events share one fsync, which costs the same however few it covers.
const leastRollBatch = 10_000

// MaxBatch implements SinkSettings.
func (f *FileRoll) MaxBatch() int { return max(f.BatchSize, leastRollBatch) }

// PathManager says how files are named.
type PathManager string

// Serializer says how events are written.
type Serializer string

// A FileRoll's choices.
const (
	DefaultPaths  PathManager = "default"
	RollTimePaths PathManager = "rolltime"

	TextSerializer          Serializer = "text"
	HeaderAndTextSerializer Serializer = "header_and_text"
	AvroEventSerializer     Serializer = "avro_event"
)

// Logger writes events to the agent's log.
type Logger struct {
	Batching
	MaxBytesToLog int `key:"maxBytesToLog" default:"16" unit:"bytes" min:"0" lenient:"true"`
}

// Null discards events.
type Null struct {
	Batching
	LogEveryNEvents int `key:"logEveryNEvents" default:"10000" min:"1"`
}

// Type implements SinkSettings.
func (*AvroSink) Type() string { return "avro" }

// Type implements SinkSettings.
func (*FileRoll) Type() string { return "file_roll" }

// Type implements SinkSettings.
func (*Logger) Type() string { return "logger" }

// Type implements SinkSettings.
func (*Null) Type() string { return "null" }

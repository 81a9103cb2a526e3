package config

import (
	"net"
	"strconv"
	"time"
)

// SourceSettings is one of *Taildir, *Spooldir, *Exec, *Scribe, *Netcat, *Syslog,
// *HTTP, *AvroSource and *Seq.
type SourceSettings interface {
	// Type returns the short name of the type, as in "taildir".
	Type() string
	source()
}

// Taildir follows growing files.
type Taildir struct {
	// Groups is in Java's hash order, in which the first match claims a file.
	// The group made of the key "paths" comes last.
	Groups []FileGroup
	// Exclude holds doublestar globs with forward slashes. One without a slash
	// is for a file's name; any other is for its whole path, and is absolute or starts with **.
	Exclude []string `key:"exclude" split:"quoted"`
	// WindowsFork is set for the Windows fork's type, whose position file has other ids.
	WindowsFork bool

	PositionFile         string        `key:"positionFile" default:"~/.flume/taildir_position.json" path:"true"`
	WritePosInterval     time.Duration `key:"writePosInterval" default:"3000" unit:"ms" min:"1"`
	SkipToEnd            bool          `key:"skipToEnd"`
	IdleTimeout          time.Duration `key:"idleTimeout" default:"120000" unit:"ms" min:"0"`
	MaxBackoffSleep      time.Duration `key:"maxBackoffSleep" default:"5000" unit:"ms" min:"0"`
	CachePatternMatching bool          `key:"cachePatternMatching" default:"true"`
	Recursive            bool          `key:"recursiveDirectorySearch"`

	FileHeader            bool   `key:"fileHeader"`
	FileHeaderKey         string `key:"fileHeaderKey" default:"file" when:"fileHeader=true"`
	ByteOffsetHeader      bool   `key:"byteOffsetHeader"`
	YarnApplicationHeader bool   `key:"yarnApplicationHeader"`
	YarnContainerHeader   bool   `key:"yarnContainerHeader"`

	// InputCharset is empty if lines are passed on as bytes.
	InputCharset  Charset `key:"inputCharset"`
	MaxLineLength int     `key:"maxLineLength" default:"16777216" unit:"bytes" min:"1" max:"1073741824"`
	Multiline     Multiline
}

// FileGroup is files that share headers. It has either Dir and NamePattern, or Paths.
type FileGroup struct {
	Name string
	// Dir is absolute and not cleaned: as in Flume's file header, "." stays in it.
	// If no such folder exists, its wildcards are a glob.
	Dir string
	// NamePattern must match a file's whole name.
	NamePattern Regex
	// Paths holds absolute doublestar globs with forward slashes.
	Paths   []string
	Headers map[string]string
}

// PathsGroup names the file group that the key "paths" makes.
const PathsGroup = "paths"

// Multiline joins lines into records.
type Multiline struct {
	Enabled bool  `key:"multiline"`
	Pattern Regex `key:"multilinePattern" default:"\\n" when:"multiline=true"`
	// Belong names the neighbour that a line joins if "Pattern is found" equals Matched.
	Belong  Neighbour `key:"multilinePatternBelong" default:"next" choices:"next previous" when:"multiline=true"`
	Matched bool      `key:"multilineMatched" default:"true" when:"multiline=true"`
	// Timeout is zero if it was not set.
	Timeout  time.Duration `key:"multilineEventTimeoutSeconds" unit:"s" min:"0" when:"multiline=true"`
	MaxBytes int           `key:"multilineMaxBytes" default:"10485760" unit:"bytes" min:"1" max:"1073741824" when:"multiline=true"`
	MaxLines int           `key:"multilineMaxLines" default:"500" min:"1" when:"multiline=true"`
}

// Neighbour is the line before or after.
type Neighbour string

// The neighbours.
const (
	Next     Neighbour = "next"
	Previous Neighbour = "previous"
)

// Spooldir sends finished files from a folder.
type Spooldir struct {
	Dir string `key:"spoolDir" required:"true" path:"true"`
	// DirAsWritten is how Flume's tracker spells Dir.
	DirAsWritten   string
	FileSuffix     string         `key:"fileSuffix" default:".COMPLETED"`
	DeletePolicy   DeletePolicy   `key:"deletePolicy" default:"never" choices:"never immediate"`
	TrackingPolicy TrackingPolicy `key:"trackingPolicy" default:"rename" choices:"rename tracker_dir"`
	// TrackerDir is absolute after Load. Default leaves it relative to Dir.
	TrackerDir     string       `key:"trackerDir" default:".flumespool"`
	IncludePattern Regex        `key:"includePattern" default:"^.*$"`
	IgnorePattern  Regex        `key:"ignorePattern" default:"^$"`
	Recursive      bool         `key:"recursiveDirectorySearch"`
	ConsumeOrder   ConsumeOrder `key:"consumeOrder" default:"oldest" choices:"oldest youngest random"`

	FileHeader        bool   `key:"fileHeader"`
	FileHeaderKey     string `key:"fileHeaderKey" default:"file" when:"fileHeader=true"`
	BasenameHeader    bool   `key:"basenameHeader"`
	BasenameHeaderKey string `key:"basenameHeaderKey" default:"basename" when:"basenameHeader=true"`

	PollDelay time.Duration `key:"pollDelay" default:"500" unit:"ms" min:"1"`

	InputCharset      Charset           `key:"inputCharset" default:"UTF-8"`
	DecodeErrorPolicy DecodeErrorPolicy `key:"decodeErrorPolicy" default:"FAIL" choices:"FAIL REPLACE IGNORE"`
	Deserializer      Deserializer      `key:"deserializer" default:"LINE" choices:"LINE AVRO BLOB"`
	// MaxLineLength is zero unless it was set.
	MaxLineLength int        `key:"deserializer.maxLineLength" min:"1" when:"deserializer=LINE"`
	OutputCharset Charset    `key:"deserializer.outputCharset" default:"UTF-8" when:"deserializer=LINE"`
	SchemaType    SchemaType `key:"deserializer.schemaType" default:"HASH" choices:"HASH LITERAL" when:"deserializer=AVRO"`
	MaxBlobLength int        `key:"deserializer.maxBlobLength" default:"100000000" unit:"bytes" min:"1" when:"deserializer=BLOB"`
}

// DeletePolicy says whether a finished file is deleted.
type DeletePolicy string

// TrackingPolicy says how a finished file is marked.
type TrackingPolicy string

// ConsumeOrder says which file is read next.
type ConsumeOrder string

// DecodeErrorPolicy says what becomes of invalid bytes.
type DecodeErrorPolicy string

// Deserializer says how a file is cut into events.
type Deserializer string

// SchemaType says how an Avro record names its schema.
type SchemaType string

// A Spooldir's choices.
const (
	DeleteNever     DeletePolicy = "never"
	DeleteImmediate DeletePolicy = "immediate"

	TrackByRename TrackingPolicy = "rename"
	TrackInDir    TrackingPolicy = "tracker_dir"

	OldestFirst   ConsumeOrder = "oldest"
	YoungestFirst ConsumeOrder = "youngest"
	AnyOrder      ConsumeOrder = "random"

	DecodeFail    DecodeErrorPolicy = "FAIL"
	DecodeReplace DecodeErrorPolicy = "REPLACE"
	DecodeIgnore  DecodeErrorPolicy = "IGNORE"

	LineDeserializer Deserializer = "LINE"
	AvroDeserializer Deserializer = "AVRO"
	BlobDeserializer Deserializer = "BLOB"

	SchemaHash    SchemaType = "HASH"
	SchemaLiteral SchemaType = "LITERAL"
)

// Exec sends a command's output.
type Exec struct {
	// Command is split on whitespace, unless there is a Shell to take it as its last argument.
	Command         string        `key:"command" required:"true"`
	Shell           string        `key:"shell"`
	Restart         bool          `key:"restart"`
	RestartThrottle time.Duration `key:"restartThrottle" default:"10000" unit:"ms" min:"0" when:"restart=true" tuning:"true"`
	LogStdErr       bool          `key:"logStdErr"`
	Charset         Charset       `key:"charset" default:"UTF-8"`
}

// Listener is what all network sources have.
type Listener struct {
	Bind           string `key:"bind" default:"0.0.0.0"`
	Port           int    `key:"port" required:"true" min:"0" max:"65535"`
	MaxConnections int    `key:"maxConnections" default:"1024" min:"1"`
	// IdleTimeout closes a silent connection; zero means never.
	IdleTimeout   time.Duration `key:"idleTimeout" default:"3600000" unit:"ms" min:"0"`
	MaxFrameBytes int           `key:"maxFrameBytes" default:"67108864" unit:"bytes" min:"1" max:"1073741824"`
}

// Address returns the address to listen on, for package net.
func (l Listener) Address() string { return net.JoinHostPort(l.Bind, strconv.Itoa(l.Port)) }

// Scribe takes Scribe's Thrift calls. Its maxReadBufferBytes is MaxFrameBytes.
type Scribe struct {
	Listener `defaults:"port=1499 maxFrameBytes=16384000" rename:"maxFrameBytes=maxReadBufferBytes"`
}

// Netcat takes lines over TCP.
type Netcat struct {
	Listener `require:"bind"`
	// MaxLineLength counts characters, the line feed included.
	MaxLineLength int     `key:"max-line-length" default:"512" min:"1" max:"1073741824"`
	AckEveryEvent bool    `key:"ack-every-event" default:"true"`
	Encoding      Charset `key:"encoding" default:"UTF-8"`
}

// Syslog takes syslog messages over TCP or UDP.
type Syslog struct {
	Listener  `rename:"bind=host"`
	UDP       bool
	TLS       ServerTLS
	EventSize int `key:"eventSize" default:"2500" unit:"bytes" min:"1" max:"1073741824"`
	// KeepFields is empty, only "all", or some of priority, version, timestamp and hostname.
	KeepFields           []string `key:"keepFields" choices:"none all priority version timestamp hostname true false"`
	ClientIPHeader       string   `key:"clientIPHeader"`
	ClientHostnameHeader string   `key:"clientHostnameHeader"`
}

// HTTP takes events posted as JSON.
type HTTP struct {
	Listener
	TLS ServerTLS
}

// AvroSource takes Avro RPC calls.
type AvroSource struct {
	Listener    `require:"bind"`
	TLS         ServerTLS
	Compression Compression `key:"compression-type" default:"none" choices:"none deflate"`
	IPFilter    bool        `key:"ipFilter"`
	// IPRules are tried in order. A client that matches none is allowed.
	IPRules []IPRule `key:"ipFilterRules" split:"," when:"ipFilter=true"`
}

// IPRule is one of an Avro source's ipFilterRules.
type IPRule struct {
	Allow bool
	// ByName matches Pattern with the client's host name instead of its address.
	ByName bool
	// Pattern may hold * and ?.
	Pattern string
}

// Seq counts from zero.
type Seq struct {
	TotalEvents int64 `key:"totalEvents" default:"9223372036854775807" min:"0"`
}

// Type implements SourceSettings.
func (*Taildir) Type() string { return "taildir" }

// Type implements SourceSettings.
func (*Spooldir) Type() string { return "spooldir" }

// Type implements SourceSettings.
func (*Exec) Type() string { return "exec" }

// Type implements SourceSettings.
func (*Scribe) Type() string { return "scribe" }

// Type implements SourceSettings.
func (*Netcat) Type() string { return "netcat" }

// Type implements SourceSettings.
func (s *Syslog) Type() string {
	if s.UDP {
		return "syslogudp"
	}
	return "syslogtcp"
}

// Type implements SourceSettings.
func (*HTTP) Type() string { return "http" }

// Type implements SourceSettings.
func (*AvroSource) Type() string { return "avro" }

// Type implements SourceSettings.
func (*Seq) Type() string { return "seq" }

func (*Taildir) source()    {}
func (*Spooldir) source()   {}
func (*Exec) source()       {}
func (*Scribe) source()     {}
func (*Netcat) source()     {}
func (*Syslog) source()     {}
func (*HTTP) source()       {}
func (*AvroSource) source() {}
func (*Seq) source()        {}

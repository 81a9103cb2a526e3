// Package config loads Flume properties and TOML into one typed, validated model.
//
// The model is plain data that reflect.DeepEqual can compare. It is normalised:
// names refer to components that exist, paths are absolute, and TOML's shorthands
// are expanded. Struct tags say which key fills a field; see keys.go.
package config

import "time"

// Config is one agent. Each list is sorted by name.
type Config struct {
	// Agent is the name given with -n. A TOML file needs none; then it is DefaultAgent.
	Agent    string
	Sources  []Source
	Channels []Channel
	Sinks    []Sink
	// Groups holds the failover and load_balance groups. Other sinks compete for their channel.
	Groups []Group
}

// DefaultAgent names an agent that has a TOML file and no -n.
const DefaultAgent = "agent"

// Source is a source with its way into the channels.
type Source struct {
	Name         string
	Channels     []string
	Selector     Selector
	Interceptors []Interceptor
	Settings     SourceSettings
}

// SelectorType says how a source chooses among its channels.
type SelectorType string

// The selector types.
const (
	Replicating   SelectorType = "replicating"
	Multiplexing  SelectorType = "multiplexing"
	LoadBalancing SelectorType = "load_balancing"
)

// Selector chooses an event's channels. Every name in it is one of its source's channels.
type Selector struct {
	Type SelectorType `key:"type" default:"replicating" choices:"replicating multiplexing load_balancing"`

	// Optional lists the channels of a Replicating selector that never hold a position.
	Optional []string `key:"optional" when:"type=replicating"`

	// Header's value picks the required channels from Mapping, or else Default,
	// and further optional ones from OptionalMapping.
	Header          string              `key:"header" default:"flume.selector.header" when:"type=multiplexing"`
	Mapping         map[string][]string `key:"mapping" when:"type=multiplexing"`
	OptionalMapping map[string][]string `key:"optional" when:"type=multiplexing"`
	Default         []string            `key:"default" when:"type=multiplexing"`

	Policy Policy `key:"policy" default:"round_robin" choices:"round_robin random" when:"type=load_balancing"`
}

// Policy says how load is balanced.
type Policy string

// The balancing policies.
const (
	RoundRobin Policy = "round_robin"
	Random     Policy = "random"
)

// Channel is a route from sources to sinks.
type Channel struct {
	Name string
	// Durable is set for the types file and SPILLABLEMEMORY.
	Durable bool
	// Capacity is only reported; no window grows with it.
	Capacity      int   `key:"capacity" default:"100" min:"0"`
	SpoolMaxBytes int64 `key:"spoolMaxBytes" default:"1073741824" unit:"bytes" min:"1"`
	// DataDirs is empty unless it was set.
	DataDirs []string `key:"dataDirs" split:"," path:"true"`
}

// Processor says how a group uses its sinks.
type Processor string

// The group processors.
const (
	Failover    Processor = "failover"
	LoadBalance Processor = "load_balance"
)

// Group is sinks of one channel that act as one.
type Group struct {
	Name    string
	Channel string
	// Sinks is in the listed order for LoadBalance, and by falling priority for Failover.
	Sinks     []string  `key:"sinks" required:"true"`
	Processor Processor `key:"processor.type" required:"true" choices:"default failover load_balance"`

	MaxPenalty time.Duration `key:"processor.maxpenalty" default:"30000" unit:"ms" min:"0" when:"processor.type=failover"`

	Policy     Policy        `key:"processor.selector" default:"round_robin" choices:"round_robin random" when:"processor.type=load_balance"`
	Backoff    bool          `key:"processor.backoff" when:"processor.type=load_balance"`
	MaxTimeOut time.Duration `key:"processor.selector.maxTimeOut" default:"30000" unit:"ms" min:"0" when:"processor.backoff=true" tuning:"true"`
}

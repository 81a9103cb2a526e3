package config

import (
	"maps"
	"time"
)

// Client is the collectors of avro-client.
type Client struct {
	// Sinks has an *AvroSink for each host.
	Sinks []Sink
	// Balance is set if the hosts take turns. Otherwise the next is used only after a failure.
	Balance bool
}

// LoadClient reads the properties of a Flume RPC client, which are an avro sink's
// keys without a prefix. Its results are as for Load.
func LoadClient(in Input) (*Client, []Problem, error) {
	l := newLoader(in, time.Now())
	var client Client
	if l.readFiles(readText); len(l.errors) == 0 {
		s := (&section{loader: l, origin: wholeFile(in.Files[0])}).child("", "client")
		maps.Copy(s.entries, l.subs.keys)
		settings := Default[AvroSink]()
		o := &outlet{section: s, sinks: []Sink{{Name: s.name, Settings: settings}}}
		o.avro(settings)
		s.finish("an RPC client")
		client = Client{Sinks: o.sinks, Balance: o.hosts.Processor == LoadBalance}
	}
	if len(l.errors) > 0 {
		return nil, l.allWarnings(), l.errors.sorted()
	}
	return &client, l.allWarnings(), nil
}

package config

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// outlet is a sink as it is written: one sink, or a group if it has several hosts.
type outlet struct {
	*section
	sinks []Sink
	// hosts is how several hosts are used.
	hosts Group
	// group is the sink group that it belongs to, or nil.
	group   *section
	channel string
}

// hostKeys are the keys with which an avro sink uses several collectors.
type hostKeys struct {
	Client     string        `key:"client.type" default:"default" choices:"default default_failover default_loadbalance thrift"`
	Policy     Policy        `key:"host-selector" default:"round_robin" choices:"round_robin random"`
	Backoff    bool          `key:"backoff"`
	MaxBackoff time.Duration `key:"maxBackoff" default:"30000" unit:"ms" min:"0"`
}

func (s *section) sink() *outlet {
	o := &outlet{section: s}
	settings, name, ok := newComponent(s, sinkTypes(), sinkAdvice)
	if !ok {
		return o
	}
	s.what = "the " + name + " sink"
	o.sinks = []Sink{{Name: s.name, Settings: settings}}
	switch settings := settings.(type) {
	case *AvroSink:
		o.avro(settings)
	case *FileRoll:
		s.bind(settings)
		settings.RollInterval = max(settings.RollInterval, 0)
		s.overruled(settings.BatchSize <= leastRollBatch, needless("up to 10000 waiting events share one fsync anyway"), "sink.batchSize")
	default:
		s.bind(settings)
	}
	return o
}

func (o *outlet) avro(a *AvroSink) {
	list := o.get("hosts")
	names := o.names(list)
	o.known = append(o.known, "hosts.NAME")
	if len(names) == 0 {
		o.ignore(misplaced("it counts only with hosts"), "host-selector backoff maxBackoff")
	} else {
		list.short = quoteList(names)
	}
	o.bind(a)
	o.clientTLS(&a.TLS)
	a.Hostname = o.host(o.at("hostname"), a.Hostname)
	var keys hostKeys
	if o.bind(&keys); keys.Client == "thrift" {
		o.fail(o.at("client.type"), "thrift is not supported; give the collector an avro source")
	}
	if len(names) == 0 {
		o.need("hostname")
		o.need("port")
		return
	}
	if keys.Client == "default" && len(names) > 1 && !strings.Contains(names[0], ":") {
		o.warn(list, "only the first host is used, as in Flume, unless client.type is default_failover or default_loadbalance")
		names = names[:1]
	}
	usesOwn := slices.Contains(names, "h1") && o.at("hosts.h1").written == ""
	o.overruled(!usesOwn, misplaced("hosts takes its place"), "hostname port")
	o.overruled(keys.Client == "default_failover", misplaced("it counts only when balancing"), "host-selector backoff maxBackoff")
	o.overruled(keys.Client != "default_failover" && !keys.Backoff, needless("it counts only when backoff is true"), "maxBackoff")
	o.sinks = nil
	o.hosts = *Default[Group]()
	o.hosts.Name, o.hosts.Processor = o.name+".hosts", Failover
	if keys.Client != "default_failover" {
		o.hosts.Processor, o.hosts.Policy, o.hosts.Backoff, o.hosts.MaxTimeOut = LoadBalance, keys.Policy, keys.Backoff, keys.MaxBackoff
	}
	for i, name := range names {
		one, e, address := *a, list, name
		if strings.Contains(name, ":") {
			name = strconv.Itoa(i + 1)
		} else if address = o.text("hosts." + name); address != "" {
			e = o.at("hosts." + name)
		} else if name == "h1" { // Flume's name for hostname and port
			address = a.Address()
		}
		host, port, err := net.SplitHostPort(address)
		number, _ := strconv.ParseUint(port, 10, 16)
		if one.Hostname, one.Port = host, int(number); err != nil || host == "" || port != strconv.Itoa(one.Port) || one.Port == 0 {
			o.fail(e, "%s: each host is HOST:PORT, or a NAME with a key hosts.NAME = HOST:PORT%s", e.shown(), cmp.Or(o.valueHint(e), commaHint(address)))
		}
		o.host(e, host)
		o.sinks = append(o.sinks, Sink{Name: o.name + "." + name, Settings: &one})
	}
	if len(o.sinks) == 1 {
		o.sinks[0].Name = o.name
	}
}

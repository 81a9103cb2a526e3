package avroclient

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"flumetail/avrorpc"
	"flumetail/internal/config"
)

const help = `Usage: flumetail avro-client (-H HOST -p PORT | -P FILE) [-F FILE | --dirname DIR] [-R FILE]

Sends each line of a file, a folder or standard input as an event, and exits
with 0 only if the collector has acknowledged them all.

  -H, --host HOST         The collector's host
  -p, --port PORT         The port of its avro source
  -P, --rpcProps FILE     Properties in place of -H and -p: hosts, hosts.NAME,
                          client.type, and the keys of an avro sink, such as ssl
  -F, --filename FILE     The file to send
      --dirname DIR       Send each file in DIR, oldest first, and then add
                          "fileSuffix" to its name, as Flume does
  -R, --headerFile FILE   Properties that become the headers of every event
  -h, --help              Print this text
`

// ErrUsage marks a mistake on the command line.
var ErrUsage = errors.New("see flumetail avro-client --help")

type options struct {
	host, port, rpcProps string
	file, dir            string
	headerFile           string
}

// parse gives flag.ErrHelp for -h.
func parse(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("avro-client", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for names, value := range map[string]*string{ // flume-ng.ps1 takes lower case too
		"H host": &o.host, "p port": &o.port, "P rpcProps rpcprops": &o.rpcProps,
		"F filename": &o.file, "dirname": &o.dir, "R headerFile headerfile": &o.headerFile,
	} {
		for name := range strings.FieldsSeq(names) {
			flags.StringVar(value, name, "", "")
		}
	}
	err := flags.Parse(args)
	switch {
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("%q belongs to no option; a file to send goes after -F", flags.Arg(0))
	case o.file != "" && o.dir != "":
		err = errors.New("--filename and --dirname cannot be used together")
	case o.rpcProps == "" && (o.host == "" || o.port == ""):
		err = errors.New("give both --host and --port, or --rpcProps")
	}
	if err != nil {
		return o, fmt.Errorf("%w; %w", err, ErrUsage)
	}
	return o, nil
}

func (o options) collectors(env Env) (*config.Client, error) {
	if o.rpcProps != "" {
		in := env.Input
		in.Files = []string{o.rpcProps}
		client, warnings, err := config.LoadClient(in)
		for _, warning := range warnings {
			_, _ = fmt.Fprintln(env.Stderr, "warning:", warning)
		}
		return client, err
	}
	port, err := strconv.ParseUint(strings.TrimSpace(o.port), 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("the port %q is not a number from 1 to 65535; %w", o.port, ErrUsage)
	}
	settings := config.Default[config.AvroSink]()
	settings.Hostname, settings.Port = strings.Trim(o.host, "[] "), int(port)
	return &config.Client{Sinks: []config.Sink{{Name: "client", Settings: settings}}}, nil
}

func (o options) headers() ([]avrorpc.Header, error) {
	if o.headerFile == "" {
		return nil, nil
	}
	properties, err := config.ReadProperties(o.headerFile)
	var headers []avrorpc.Header
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		headers = append(headers, avrorpc.Header{Key: key, Value: []byte(properties[key])})
	}
	return headers, err
}

package cmdline

// HelpText is what the help command prints.
const HelpText = `flumetail sends log files and other events to an Apache Flume tier.

Usage: flumetail COMMAND [OPTION]...

Commands:
  agent         Run an agent (also: node)
  check         Validate a configuration, and show its routes and files
  status        Show files, backlog and sinks, of a running or a stopped agent
  convert       Print a properties file as TOML
  avro-client   Send a file or standard input to a collector (see avro-client --help)
  service       Manage the Windows service
  version       Print the version
  help          Print this text

Configuration:
  -f, --conf-file FILE   Flume properties, or TOML if the name ends in .toml.
                         May be repeated; later files win
  -n, --name NAME        The agent; needed if the file defines several
  -c, --conf DIR         Take -D settings and variables from DIR/flume-env.sh
  -Dname=value           Set a Java system property, as for Flume
      --state-dir DIR    Where state and spool live (default: in ~/.flume/flumetail)

Logging and metrics:
      --log.level LEVEL           debug, info, warn or error (default: info)
      --log.format FORMAT         text or json (default: text)
      --web.listen-address ADDR   Serve /metrics, /-/healthy and /-/ready, as in :9763
      --web.config.file FILE      TLS and passwords for that endpoint

agent:
      --once                 Send what exists; exit 0 when all of it is acknowledged
      --no-reload-conf       Reload only on SIGHUP, not when the file changes
  -i, --poll-interval SECS   How often to look for a changed file (default: 30)
  -d, --dryrun               Print what would run, and exit

check:
      --connect   Shake hands with each collector; no event is sent

check, status:
      --json      Print JSON

flume-ng's Windows spellings (-conf, -conf-file, -name, -property "a=b;c=d") work too.
Options for the JVM (-X..., -javaagent, --classpath, --plugins-path) are ignored.

Example:
  flumetail agent -n a1 -f flume.conf
`

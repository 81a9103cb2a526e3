// Demo runs two flumetail agents on loopback, one tailing a log and one collecting it,
// and takes them through a rotation, an outage and a crash.
//
//	go run ./internal/demo bin/flumetail
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"
)

const tailerConf = `a1.sources = logs
a1.channels = memory
a1.sinks = collector

a1.sources.logs.type = TAILDIR
a1.sources.logs.channels = memory
a1.sources.logs.positionFile = ./position.json
a1.sources.logs.writePosInterval = 200
a1.sources.logs.filegroups = app
a1.sources.logs.filegroups.app = ./app.log

a1.channels.memory.type = memory

a1.sinks.collector.type = avro
a1.sinks.collector.channel = memory
a1.sinks.collector.hostname = 127.0.0.1
a1.sinks.collector.port = %d
`

const collectorConf = `a1.sources = hosts
a1.channels = memory
a1.sinks = screen

a1.sources.hosts.type = avro
a1.sources.hosts.channels = memory
a1.sources.hosts.bind = 127.0.0.1
a1.sources.hosts.port = %d

a1.channels.memory.type = memory

a1.sinks.screen.type = logger
a1.sinks.screen.channel = memory
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-TO-FLUMETAIL")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(program string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	d := &demo{ctx: ctx, output: make(chan string, 1000)}
	var err error
	if d.program, err = filepath.Abs(program); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "flumetail-demo"); err != nil {
		return err
	}
	defer os.RemoveAll(d.dir)
	port, err := freePort()
	if err != nil {
		return err
	}
	d.append("tailer.conf", fmt.Sprintf(tailerConf, port))
	d.append("collector.conf", fmt.Sprintf(collectorConf, port))

	d.say("The tailer's configuration is Flume's own:\n\n" + fmt.Sprintf(tailerConf, port))
	d.say("1. Start a collector and the tailer, and write to app.log.")
	collector, tailer := d.start("collector.conf"), d.start("tailer.conf")
	defer func() { kill(collector); kill(tailer) }()
	d.write(3)
	d.await()

	d.say("\n2. Kill the collector. Keep writing, and rotate app.log meanwhile.")
	kill(collector)
	d.write(2)
	d.note(os.Rename(filepath.Join(d.dir, "app.log"), filepath.Join(d.dir, "app.log.1")))
	d.write(2)

	d.say("\n3. Kill the tailer too, then start both again.")
	kill(tailer)
	collector, tailer = d.start("collector.conf"), d.start("tailer.conf")
	d.await()

	d.say(fmt.Sprintf("\nAll %d lines arrived, in order.", d.arrived))
	return d.err
}

// demo keeps the first error, after which its steps do nothing.
type demo struct {
	ctx              context.Context
	program, dir     string
	output           chan string // what the agents print
	written, arrived int
	err              error
}

func (d *demo) note(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *demo) say(text string) {
	if d.err == nil {
		fmt.Println(text)
	}
}

func (d *demo) start(conf string) *exec.Cmd {
	cmd := exec.CommandContext(d.ctx, d.program, "agent", "-n", "a1", "-f", conf, "--state-dir", conf+".state")
	reader, writer, err := os.Pipe()
	if d.note(err); d.err != nil {
		return cmd
	}
	defer writer.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.dir, writer, writer
	d.note(cmd.Start())
	go func() {
		defer reader.Close()
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			d.output <- lines.Text()
		}
	}()
	return cmd
}

func kill(cmd *exec.Cmd) {
	if cmd.Process != nil && cmd.Process.Kill() == nil {
		_ = cmd.Wait() // reports the kill
	}
}

func (d *demo) append(name, text string) {
	f, err := os.OpenFile(filepath.Join(d.dir, name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if d.note(err); err == nil {
		_, err = f.WriteString(text)
		d.note(errors.Join(err, f.Close()))
	}
}

// line fits in the 16 bytes that the logger sink shows.
func line(n int) string { return fmt.Sprintf("GET /orders/%d", n) }

func (d *demo) write(lines int) {
	for range lines {
		d.written++
		d.append("app.log", line(d.written)+"\n")
		d.say("   wrote    " + line(d.written))
	}
}

// await shows the collector's events until every line written has arrived, and waits
// for the tailer to record that.
func (d *demo) await() {
	var other []string
	for tick := time.Tick(20 * time.Millisecond); d.err == nil && (d.arrived < d.written || !d.recorded()); {
		select {
		case text := <-d.output:
			switch next := line(d.arrived + 1); {
			case !strings.Contains(text, "Event: "):
				other = append(other, text)
			case strings.Contains(text, next+" }"):
				d.say("   arrived  " + next)
				d.arrived++
			default:
				d.note(fmt.Errorf("expected %q, but the collector logged: %s", next, text))
			}
		case <-tick:
		case <-d.ctx.Done():
			d.note(fmt.Errorf("%d of %d lines arrived: %w\n%s", d.arrived, d.written, d.ctx.Err(), strings.Join(other, "\n")))
		}
	}
}

// recorded reports whether the position file has reached the end of app.log.
func (d *demo) recorded() bool {
	log, _ := os.ReadFile(filepath.Join(d.dir, "app.log"))
	positions, _ := os.ReadFile(filepath.Join(d.dir, "position.json"))
	return strings.Contains(string(positions), fmt.Sprintf(`"pos":%d,`, len(log)))
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

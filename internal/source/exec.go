package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"flumetail/internal/config"
	"flumetail/internal/source/process"
	"flumetail/internal/throttle"
	"flumetail/tailer/lines"
)

// maxLoggedLine cuts what a command writes to standard error.
const maxLoggedLine = 4096

type execSource struct {
	cfg  *config.Exec
	env  Env
	args []string
	feed *feed
	// wide is the output's character set, if its line ends are not those of ASCII.
	wide encoding.Encoding

	ends, failures throttle.Throttle
}

// OpenExec returns a source of the lines that a command writes.
func OpenExec(cfg *config.Exec, env Env) (Source, error) {
	s := &execSource{cfg: cfg, env: env, args: strings.Fields(cfg.Command), feed: newFeed(env)}
	if cfg.Shell != "" {
		s.args = append(strings.Fields(cfg.Shell), cfg.Command)
	}
	if len(s.args) == 0 {
		return nil, errors.New("the command is empty")
	}
	if _, err := exec.LookPath(s.args[0]); err != nil && !cfg.Restart {
		return nil, fmt.Errorf("cannot run the command: %w", err)
	}
	if charset := cfg.Charset.Encoding(); charset != nil {
		if ends, _ := charset.NewEncoder().String("\r\n"); ends != "\r\n" {
			s.wide = charset
		}
	}
	return s, nil
}

func (s *execSource) Run(ctx context.Context) error {
	// A command that is slow to end is still held back by a full channel.
	patience, cancel := outlive(ctx, process.KillDelay)
	defer cancel()
	var stderr func(io.Reader)
	if s.cfg.LogStdErr {
		stderr = s.logErrors
	}
	for ctx.Err() == nil {
		err := process.Run(ctx, s.args, func(r io.Reader) { s.send(patience, r) }, stderr)
		if ctx.Err() != nil {
			break
		}
		if s.env.Once {
			s.feed.finish(ctx)
			if err != nil {
				return fmt.Errorf("command %q failed: %w", s.args[0], err)
			}
			break
		}
		s.logEnd(err)
		var restart <-chan time.Time
		if s.cfg.Restart {
			restart = time.After(s.cfg.RestartThrottle)
		}
		select {
		case <-restart:
		case <-ctx.Done():
		}
	}
	return nil
}

// logEnd names only the program, since its arguments may hold a password.
func (s *execSource) logEnd(err error) {
	log := s.env.Log.With("program", s.args[0], "restart", s.cfg.Restart)
	if err == nil {
		if times, due := s.ends.Fail(); due {
			log.Info("the command has ended", "times", times)
		}
		return
	}
	s.env.Metrics.Failures.Add("command")
	if times, due := s.failures.Fail(); due {
		log.Error("the command has failed; logStdErr = true shows what it says", "error", err, "times", times)
	}
}

// send queues a command's output. As in Flume, bodies stay in its character set.
func (s *execSource) send(ctx context.Context, output io.Reader) {
	output = &pacedReader{in: output}
	var encoder *encoding.Encoder
	if s.wide != nil {
		output, encoder = s.wide.NewDecoder().Reader(output), encoding.ReplaceUnsupported(s.wide.NewEncoder())
	}
	eachBatch(output, lines.DefaultMax, func(batch *lines.Lines) {
		for _, line := range batch.Bodies {
			if encoder != nil && len(line) > 0 {
				line, _ = encoder.Bytes(line) // cannot fail: it replaces
			}
			s.feed.Add(line)
		}
		for _, i := range batch.Continued {
			s.feed.MarkContinued(i)
		}
		s.feed.flush(ctx)
	})
}

func (s *execSource) logErrors(output io.Reader) {
	eachBatch(output, maxLoggedLine, func(batch *lines.Lines) {
		for _, line := range batch.Bodies {
			s.env.Log.Info("the command wrote to standard error", "line", string(line))
		}
	})
}

func eachBatch(output io.Reader, maxLine int, use func(*lines.Lines)) {
	in := lines.NewReader(output, lines.NewSplitter(lines.Options{Max: maxLine, LoneCR: true}))
	for batch, err := in.Next(maxBatchLines); err == nil; batch, err = in.Next(maxBatchLines) {
		use(batch)
	}
}

func (*execSource) Close() error { return nil }

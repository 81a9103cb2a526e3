package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/tailer/lines"
)

type netcatSource struct {
	*listener
	cfg *config.Netcat
}

// OpenNetcat returns a source of lines over TCP.
func OpenNetcat(cfg *config.Netcat, env Env) (Source, error) {
	l, err := listen(cfg.Listener, nil, env)
	if err != nil {
		return nil, err
	}
	l.paced = !cfg.AckEveryEvent
	return &netcatSource{listener: l, cfg: cfg}, nil
}

func (s *netcatSource) Run(ctx context.Context) error { return s.serve(ctx, s.handle) }

func (s *netcatSource) handle(ctx context.Context, c net.Conn) error {
	var text io.Reader = c
	client := netcatClient{out: c, replying: s.cfg.AckEveryEvent, acker: newAcker(s.intake), feed: newFeed(s.env)}
	client.feed.Stream = client.acker.stream
	if s.cfg.Encoding != config.UTF8 {
		charset := s.cfg.Encoding.Encoding()
		text, client.out = charset.NewDecoder().Reader(c), charset.NewEncoder().Writer(c)
	}
	// Lines that arrive as the source stops are still delivered.
	patience, cancel := outlive(ctx, closeTime-settleTime-drainPause)
	defer cancel()
	return s.readLines(ctx, text, utf8.UTFMax*s.cfg.MaxLineLength, func(batch *lines.Lines, end error) bool {
		if client.replying && ctx.Err() != nil && errors.Is(end, os.ErrDeadlineExceeded) {
			return false // only half a line is left, which its sender sees unanswered
		}
		if at := slices.IndexFunc(batch.Bodies, s.tooLong); at >= 0 {
			client.send(patience, batch.Bodies[:at])
			s.refuse(c, client.out)
			return false
		}
		client.send(patience, batch.Bodies)
		return true
	})
}

// tooLong counts characters as Java does. The limit includes the line feed.
func (s *netcatSource) tooLong(line []byte) bool {
	if len(line) < s.cfg.MaxLineLength {
		return false
	}
	length := 0
	for _, r := range string(line) {
		length += utf16.RuneLen(r)
	}
	return length >= s.cfg.MaxLineLength
}

// refuse ends a connection so that its client can still read every reply.
func (s *netcatSource) refuse(c net.Conn, out io.Writer) {
	s.report("too_large", c.RemoteAddr().String(),
		fmt.Errorf("a line is above max-line-length (%d), so its connection is closed", s.cfg.MaxLineLength))
	_, _ = fmt.Fprintf(out, "FAILED: Event exceeds the maximum length (%d chars, including newline)\n", s.cfg.MaxLineLength)
	if half, ok := c.(*conn); ok {
		_, _ = half.CloseWrite(), c.SetReadDeadline(time.Now().Add(drainTime))
		_, _ = io.Copy(io.Discard, c)
	}
}

// netcatClient delivers the lines of one connection. Many clients never read their
// replies, so lines always count as unrepeatable: an outage spools them.
type netcatClient struct {
	out      io.Writer
	replying bool
	acker    *acker
	feed     *feed
	replies  []byte
}

func (c *netcatClient) send(ctx context.Context, unsent [][]byte) {
	if c.replying {
		safe, err := c.acker.deliver(ctx, func(b *event.Batch) error {
			b.Bodies, b.Unrepeatable = append(b.Bodies, unsent...), true
			return nil
		})
		if c.replying = c.reply(safe, len(unsent)-safe, err); c.replying {
			return
		}
		unsent = unsent[safe:]
	}
	c.feed.Bodies = append(c.feed.Bodies, unsent...)
	c.feed.flush(ctx)
}

// reply reports whether the client still takes replies.
func (c *netcatClient) reply(safe, refused int, cause error) bool {
	c.replies = c.replies[:0]
	for range safe {
		c.replies = append(c.replies, "OK\n"...)
	}
	for range refused {
		c.replies = fmt.Appendf(c.replies, "FAILED: %v\n", cause)
	}
	_, err := c.out.Write(c.replies)
	return err == nil
}

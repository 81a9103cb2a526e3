package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"flumetail/internal/config"
	"flumetail/internal/event"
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
	client := netcatClient{out: c, replying: s.cfg.AckEveryEvent, acker: newAcker(s.env), feed: newFeed(s.env)}
	client.feed.Stream = client.acker.stream
	if s.cfg.Encoding != config.UTF8 {
		charset := s.cfg.Encoding.Encoding()
		text, client.out = charset.NewDecoder().Reader(c), charset.NewEncoder().Writer(c)
	}
	in := newLineReader(ctx, text, utf8.UTFMax*s.cfg.MaxLineLength, s.listener)
	defer in.close()
	// Lines that arrive as the source stops are still delivered.
	patience, cancel := outlive(ctx, closeTime-settleTime-drainPause)
	defer cancel()
	for in.fill() {
		if client.replying && ctx.Err() != nil && errors.Is(in.err, os.ErrDeadlineExceeded) {
			break // only half a line is left, which its sender sees unanswered
		}
		for line, cut := range in.lines() {
			if cut || s.tooLong(line) {
				client.flush(patience)
				return s.refuse(c, client.out)
			}
			client.lines = append(client.lines, line)
		}
		client.flush(patience)
	}
	return in.err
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
func (s *netcatSource) refuse(c net.Conn, out io.Writer) error {
	s.report("too_large", c.RemoteAddr().String(),
		fmt.Errorf("a line is above max-line-length (%d), so its connection is closed", s.cfg.MaxLineLength))
	_, err := fmt.Fprintf(out, "FAILED: Event exceeds the maximum length (%d chars, including newline)\n", s.cfg.MaxLineLength)
	if half, ok := c.(*conn); ok {
		err = errors.Join(err, half.CloseWrite(), c.SetReadDeadline(time.Now().Add(drainTime)))
		_, _ = io.Copy(io.Discard, c)
	}
	return err
}

// netcatClient delivers the lines of one connection. Many clients never read their
// replies, so lines always count as unrepeatable: an outage spools them.
type netcatClient struct {
	out      io.Writer
	replying bool
	acker    *acker
	feed     *feed

	lines   [][]byte
	replies []byte
}

func (c *netcatClient) flush(ctx context.Context) {
	unsent := c.lines
	c.lines = c.lines[:0]
	if c.replying {
		safe, err := c.acker.deliver(ctx, c.fill(unsent))
		if c.replying = c.reply(safe, len(unsent)-safe, err); c.replying {
			return
		}
		unsent = unsent[safe:]
	}
	c.fill(unsent)
	c.feed.flush(ctx)
}

func (c *netcatClient) fill(lines [][]byte) *event.Batch {
	c.feed.Reset()
	c.feed.Bodies = append(c.feed.Bodies, lines...)
	return &c.feed.Batch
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

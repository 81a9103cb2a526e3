//go:build unix

package modeltest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// line is what the guarantees say about one written line.
type line struct {
	text       string
	generation *generation
	late       bool // written to a file that had been rotated already
	optional   bool // destroyed in a way that nobody can prevent
	cut        int  // where the idle flush may part it; 0 if it may not

	arrived, allowed int // allowed counts the repeats
	halves           int
	stored           []time.Time
	safe             time.Time
	handedOn         bool
}

// model checks what arrives. Its lock also covers the lines.
type model struct {
	mu     sync.Mutex
	lines  []*line
	byText map[string]*line
	newest map[string]int // by log and by generation, the last line to have arrived
	err    error
}

func (m *model) fail(format string, args ...string) {
	if m.err == nil {
		m.err = fmt.Errorf("%s: %q", format, args)
	}
}

// write registers a new line. All have one length, so that sizes and offsets coincide often.
func (m *model) write(g *generation, late bool) *line {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &line{text: fmt.Sprintf("%s %05d of a request that took %05d ms", g.log, len(m.lines), len(m.lines)), generation: g, late: late}
	m.lines, m.byText[l.text] = append(m.lines, l), l
	return l
}

func (m *model) each(visit func(*line)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, l := range m.lines {
		visit(l)
	}
}

func (m *model) with(texts []string, visit func(*line)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, text := range texts {
		if l := m.byText[text]; l != nil {
			visit(l)
		}
	}
}

// allowTear lets a line arrive as its two halves.
func (m *model) allowTear(l *line, at int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l.cut, m.byText[l.text[:at]], m.byText[l.text[at:]] = at, l, l
}

func (m *model) store(bodies []string, replyLost bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, body := range bodies {
		l := m.byText[body]
		switch {
		case strings.HasPrefix(body, "#"): // a banner, the same in every file
		case l == nil:
			m.fail("a foreign or torn line arrived", body)
		case body != l.text:
			if body == l.text[l.cut:] {
				l.halves |= 2
			} else {
				l.halves |= 1
			}
		default:
			m.arrive(l, replyLost)
		}
	}
}

func (m *model) arrive(l *line, replyLost bool) {
	if l.arrived++; l.arrived > 1+l.allowed && l.cut == 0 {
		m.fail("a line was repeated", l.text)
	}
	if l.stored = append(l.stored, time.Now()); replyLost {
		l.allowed++
	}
	if l.arrived > 1 || l.halves != 0 { // after a crash, a line that went in halves may be repeated whole
		return
	}
	var number int
	_, _ = fmt.Sscanf(l.text[len(l.generation.log):], "%d", &number)
	scopes := []string{fmt.Sprintf("%p", l.generation)}
	if !l.late && !l.optional {
		scopes = append(scopes, l.generation.log)
	}
	for _, scope := range scopes {
		if number < m.newest[scope] {
			m.fail("a line arrived after a later one", l.text, m.lines[m.newest[scope]].text)
		}
		m.newest[scope] = number
	}
}

// crash allows the repeats of a crash: what was in flight, and each acknowledgement
// or spooling of the last second.
func (m *model) crash(durable bool) {
	m.each(func(l *line) {
		recent := func(at time.Time) bool { return time.Since(at) <= time.Second }
		// A file channel can spool a line in the very instant that an earlier copy of it is acknowledged.
		if spooled := !slices.ContainsFunc(l.stored, l.safe.Equal) || durable && l.allowed > 0; l.handedOn || spooled && recent(l.safe) {
			l.allowed++
		}
		for _, at := range l.stored {
			if recent(at) {
				l.allowed++
			}
		}
		l.handedOn = false
	})
}

func (m *model) missing() (text string) {
	m.each(func(l *line) {
		if text == "" && l.arrived == 0 && l.halves != 3 && !l.optional {
			text = l.text
		}
	})
	return text
}

func (m *model) verdict() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.err
}

package main

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"flumetail/internal/inspect"
)

const barWidth = 30

// progressBar keeps a bar on the last line of a terminal, below what is written to it.
// It uses no escape codes, which older Windows consoles would print.
type progressBar struct {
	mu    sync.Mutex // guards out and width
	out   io.Writer
	width int // of the bar on the screen
}

// Show draws the bar, if there is anything to measure.
func (b *progressBar) Show(done, total int64) {
	if total == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	share := float64(done) / float64(total)
	line := fmt.Sprintf("[%-*s] %3d%%  %s of %s", barWidth, strings.Repeat("#", int(share*barWidth)),
		int(share*100), inspect.Size(done), inspect.Size(total))
	b.width = max(b.width, len(line))
	_, _ = fmt.Fprintf(b.out, "\r%-*s", b.width, line)
}

// Write puts p in the bar's place. The next Show draws the bar below it.
func (b *progressBar) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.width > 0 {
		_, _ = fmt.Fprintf(b.out, "\r%*s\r", b.width, "")
		b.width = 0
	}
	return b.out.Write(p)
}

// Close wipes the bar.
func (b *progressBar) Close() { _, _ = b.Write(nil) }

// Package avroclient is the avro-client command, which sends lines to a collector once.
package avroclient

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/tailer/lines"
)

// finishedSuffix is what Flume's client adds to a file's name: the name of the setting, not its default.
const finishedSuffix = "fileSuffix"

// Env is the command's surroundings.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Input has the -D settings and the environment, for Flume's global SSL settings.
	Input config.Input
}

// Run runs the command with the arguments that follow its name. It returns nil
// only if every line has been acknowledged.
func Run(ctx context.Context, args []string, env Env) error {
	o, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		_, err = io.WriteString(env.Stdout, help)
		return err
	} else if err != nil {
		return err
	}
	collectors, err := o.collectors(env)
	if err != nil {
		return err
	}
	headers, err := o.headers()
	if err != nil {
		return err
	}
	s, err := newSender(collectors)
	if err != nil {
		return err
	}
	defer s.close()
	c := client{sender: s, headers: headers}
	switch {
	case o.file != "":
		return c.sendFile(ctx, o.file)
	case o.dir != "":
		return c.sendDir(ctx, o.dir)
	}
	return c.sendLines(ctx, "standard input", interruptible(ctx, env.Stdin))
}

type client struct {
	sender  *sender
	headers []avrorpc.Header
	batch   avrorpc.Batch
}

// sendDir sends until no file is left, so it takes those that appear meanwhile too.
func (c *client) sendDir(ctx context.Context, dir string) error {
	for {
		files, err := unsent(dir)
		if err != nil || len(files) == 0 {
			return err
		}
		for _, file := range files {
			path := filepath.Join(dir, file.Name())
			if _, err := os.Lstat(path + finishedSuffix); err == nil {
				return fmt.Errorf("%q was not sent, because %q exists: rename or remove one of them", path, path+finishedSuffix)
			}
			if err := c.sendFile(ctx, path); err != nil {
				return err
			}
			if err := os.Rename(path, path+finishedSuffix); err != nil {
				return fmt.Errorf("a file was sent, but would be sent again: %w", err)
			}
		}
	}
}

// unsent lists a folder's files, oldest first.
func unsent(dir string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, finishedSuffix) {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				files = append(files, info)
			}
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files, err
}

func (c *client) sendFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.sendLines(ctx, fmt.Sprintf("%q", path), interruptible(ctx, file))
}

func (c *client) sendLines(ctx context.Context, name string, source io.ReadCloser) error {
	defer source.Close()
	reader := newLineReader(source)
	continued := []avrorpc.Header{event.Continued}
	before := c.sender.acknowledged
	for {
		read, err := reader.Next(c.sender.batchSize)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			c.batch.Reset()
			c.batch.Share(c.headers)
			for i, body := range read.Bodies {
				if slices.Contains(read.Continued, i) {
					c.batch.Add(body, continued)
				} else {
					c.batch.Add(body, nil)
				}
			}
			err = c.sender.send(ctx, &c.batch)
		}
		if err != nil {
			return fmt.Errorf("cannot send %s after its first %d lines: %w", name, c.sender.acknowledged-before, err)
		}
	}
}

// newLineReader heeds a BOM, and ends lines where Java's readLine does.
func newLineReader(source io.Reader) *lines.Reader {
	in := bufio.NewReader(source)
	head, _ := in.Peek(1) // the pipe gives its error again
	if len(head) > 0 && head[0] >= 0xef {
		head, _ = in.Peek(3) // waiting for more could hold up a short first line
	}
	charset, bom := lines.Detect(head, nil)
	_, _ = in.Discard(bom)
	return lines.NewReader(in, lines.NewSplitter(lines.Options{Charset: charset, LoneCR: true}))
}

// interruptible lets ctx end a read that waits on a terminal or a pipe.
func interruptible(ctx context.Context, source io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
		_, err := io.Copy(w, source)
		w.CloseWithError(err)
	}()
	return r
}

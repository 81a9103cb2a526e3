// Package process runs a command so that it ends together with all that it starts.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	// KillDelay is how long a command may take to end once it has been asked to.
	KillDelay = 1500 * time.Millisecond
	// closeDelay is how much longer output is awaited, in case a process that has
	// left the group holds the pipe.
	closeDelay = 500 * time.Millisecond
)

var errUnkillable = errors.New("the command cannot be killed and still runs")

// Run starts a command and calls stdout, and stderr unless it is nil, to read its
// output to the end. It then ends what is left of the command, and returns how it
// exited. When ctx ends the command is stopped, and its last output is still read.
func Run(ctx context.Context, args []string, stdout, stderr func(io.Reader)) error {
	var files []*os.File
	closeAll := func() {
		for _, f := range files {
			_ = f.Close()
		}
	}
	defer closeAll()
	// As under Flume, the command's input stays open and silent.
	var reads, writes [3]*os.File
	for i := range reads {
		var err error
		if reads[i], writes[i], err = pipe(i == 1); err != nil {
			return err
		}
		files = append(files, reads[i], writes[i])
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout = reads[0], writes[1]
	if stderr != nil {
		cmd.Stderr = writes[2]
	}
	g, err := start(cmd, reads[0])
	if err != nil {
		return err
	}
	defer g.release()
	_, _ = writes[1].Close(), writes[2].Close()

	outputRead, errorsRead := consume(reads[1], stdout), consume(reads[2], stderr)
	select {
	case <-outputRead:
	case <-ctx.Done():
		g.interrupt()
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err = cmd.Wait()
	}()
	await(KillDelay, outputRead, exited)
	g.kill()
	await(closeDelay, outputRead, errorsRead)
	closeAll()
	<-outputRead
	<-errorsRead
	select {
	case <-exited:
		return err
	case <-time.After(closeDelay):
		return errUnkillable
	}
}

func consume(pipe io.Reader, read func(io.Reader)) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if read != nil {
			read(pipe)
		}
	}()
	return done
}

func await(limit time.Duration, all ...<-chan struct{}) {
	timeout := time.After(limit)
	for _, done := range all {
		select {
		case <-done:
		case <-timeout:
			return
		}
	}
}

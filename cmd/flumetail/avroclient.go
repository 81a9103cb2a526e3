package main

import (
	"errors"
	"os"

	"flumetail/internal/avroclient"
	"flumetail/internal/cmdline"
)

func avroClient(o *cmdline.Options) error {
	ctx, stop := interruptible()
	defer stop()
	err := avroclient.Run(ctx, o.Args, avroclient.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Input: o.Input()})
	if errors.Is(err, avroclient.ErrUsage) {
		return usageError{err}
	}
	return err
}

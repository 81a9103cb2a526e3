//go:build !windows

package service

import (
	"context"
	"errors"
)

var errNotWindows = errors.New("only Windows services are managed this way; on Linux, use the systemd unit that comes with the package")

// Run calls main and returns its error. Signals are left to the caller.
func Run(ctx context.Context, main Main) error { return runDirectly(ctx, main) }

// Install registers a Windows service, and fails on any other system.
func Install(string, []string) error { return errNotWindows }

// Uninstall removes a Windows service, and fails on any other system.
func Uninstall(string) error { return errNotWindows }

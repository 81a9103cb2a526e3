//go:build !linux

package spooldir

import "os"

// askForWriter cannot tell here without getting in the writer's way.
func askForWriter(*os.File) presence { return unknown }

func renameNoReplace(from, to string) error { return renameIfFree(from, to) }

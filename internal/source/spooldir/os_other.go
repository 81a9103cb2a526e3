//go:build !linux

package spooldir

import "os"

// writerOf cannot tell here without getting in the writer's way.
func writerOf(*os.File) presence { return unknown }

func renameNoReplace(from, to string) error { return renameIfFree(from, to) }

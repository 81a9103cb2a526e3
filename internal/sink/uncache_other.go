//go:build !linux

package sink

func uncache(rollFile, int64, int64) {}

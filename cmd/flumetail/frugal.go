package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// beFrugal suits the runtime to a guest on a production host, unless the environment says otherwise.
func beFrugal() {
	// Handing batches between threads costs more than a second core gains.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	// The data path allocates nothing, so collecting early is nearly free.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

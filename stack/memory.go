package stack

import (
	"os"
	"runtime/debug"
)

// The live heap is small and a rush turns it over many times a second. Collecting less often
// saves a tenth of the CPU for some 40 MB.
const gcPercent = 250

func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

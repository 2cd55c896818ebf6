package books

import (
	"flag"
	"strconv"
)

// Overlap lets n parallel tests run at once, however few cores there are. It is for the
// TestMain of a package whose tests mostly wait out leases and retries. -parallel overrides it.
func Overlap(n int) { _ = flag.Set("test.parallel", strconv.Itoa(n)) }

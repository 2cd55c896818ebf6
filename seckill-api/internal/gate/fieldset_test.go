package gate

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFieldsOfAMillionPurchasesAreRememberedInUnderTwentyMegabytes(t *testing.T) {
	liveBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const fields = 2_000_000
	set, before := newFieldSet(), liveBytes()
	for n := range fields {
		set.add(strconv.Itoa(n))
	}
	grown := liveBytes() - before
	t.Log(grown, "bytes")
	require.Less(t, grown, int64(20<<20))
	for n := range 100 {
		require.True(t, set.has(strconv.Itoa(n*fields/100)))
		require.False(t, set.has(strconv.Itoa(fields+n)))
	}
}

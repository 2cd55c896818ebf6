package chaos_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/lab/chaos"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestNoPromiseIsBrokenInAShortRun(t *testing.T) {
	only := []string{"kill-everything", "kill-api", "freeze-orchestrator", "wipe-redis", "reorder-calls", "repeat-calls", "race-refusals"}
	report, err := chaos.Run(t.Context(), chaos.Options{
		Seed: 7, Duration: 10 * time.Second, MinFaults: len(only), Rate: 400, Only: only, Binary: stacktest.Binary(t), Progress: t.Output(),
	})
	require.NoError(t, err)
	report.Print(t.Output())
	assert.Zero(t, report.Broken())
	assert.Len(t, report.Faults, len(only))
	assert.Positive(t, report.BoughtOut)
	for _, status := range []string{"unpaid", "paid", "cancelled", "expired", "refunded"} {
		assert.Positive(t, report.Orders[status], "the crowd left no %s order", status)
	}
}

func TestAnUnknownFaultIsRefusedWithTheKnownOnes(t *testing.T) {
	_, err := chaos.Run(t.Context(), chaos.Options{Duration: time.Second, Rate: 400, Only: []string{"kill-reddis"}})
	require.ErrorContains(t, err, `"kill-reddis"`)
	require.ErrorContains(t, err, "kill-redis,")
}

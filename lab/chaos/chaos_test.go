package chaos_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/lab/chaos"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestNoPromiseIsBrokenInAShortRun(t *testing.T) {
	only := []string{
		"kill-everything", "kill-api", "freeze-orchestrator", "wipe-redis", "reorder-calls", "repeat-calls", "race-refusals",
		"full-redis", "webhook-down", "branch-bare-refusals", "branch-refuses-undos", "branch-poison", "branch-abandoned",
	}
	report, err := chaos.Run(t.Context(), chaos.Options{
		Seed: 7, Duration: 10 * time.Second, MinFaults: len(only), Rate: 400, Only: only, Binary: stacktest.Binary(t), Progress: t.Output(),
	})
	require.NoError(t, err)
	report.Print(t.Output())
	assert.Zero(t, report.Broken())
	assert.Len(t, report.Faults, len(only))
	assert.Positive(t, report.BoughtOut)
	assert.Positive(t, report.Entries["won"])
	assert.Positive(t, report.Coupons)
	assert.Positive(t, report.Writes["report a refund"])
	assert.Greater(t, report.Events["feed"], report.Orders.Total())
	assert.Equal(t, report.Events["feed"], report.Events["webhook"])
	for _, status := range []string{"unpaid", "paid", "cancelled", "expired", "refunded"} {
		assert.Positive(t, report.Orders[status], "the crowd left no %s order", status)
	}
}

func TestNoPurchaseIsLostToAFailoverOrASwitchover(t *testing.T) {
	report, err := chaos.Run(t.Context(), chaos.Options{
		Seed: 7, MinFaults: 2, MinPurchases: 500, Rate: 200, LeanWebhook: true,
		Only: []string{"failover-redis", "switchover-mariadb"}, Binary: stacktest.Binary(t), Progress: t.Output(),
	})
	require.NoError(t, err)
	report.Print(t.Output())
	assert.Zero(t, report.Broken())
	assert.Zero(t, report.Lost)
	assert.GreaterOrEqual(t, report.Admitted, 500)
}

func TestListPrintsTheFaultsThatTheGuideNames(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), stacktest.Binary(t), "lab", "chaos", "--list", "--skip", "kill-api").Output()
	require.NoError(t, err)
	names := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	assert.Subset(t, names, []string{"kill-redis", "failover-redis", "full-redis", "switchover-mariadb", "branch-poison"})
	assert.NotContains(t, names, "kill-api")
	guide, err := os.ReadFile("../../docs/guarantees.md")
	require.NoError(t, err)
	for _, name := range names {
		harm, target, _ := strings.Cut(name, "-")
		named := func(text string) bool { return strings.Contains(string(guide), "`"+text+"`") }
		assert.True(t, named(name) || named(harm+"-") && named(target), "docs/guarantees.md does not name %s", name)
	}
}

func TestAnUnknownFaultIsRefusedWithTheKnownOnes(t *testing.T) {
	_, err := chaos.Run(t.Context(), chaos.Options{Duration: time.Second, Rate: 400, Only: []string{"kill-reddis"}})
	require.ErrorContains(t, err, `"kill-reddis"`)
	require.ErrorContains(t, err, "kill-redis,")
}

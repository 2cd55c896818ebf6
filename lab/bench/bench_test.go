package bench_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/lab/bench"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// The figures are not judged. Each section fails by itself on a wrong reply, a missing order or an unclean audit.
func TestBenchmarksRunAndAuditWhatTheySell(t *testing.T) {
	var out strings.Builder
	redisURL, _ := stacktest.Redis(t)
	shared := rig.Options{Binary: stacktest.Binary(t), Servers: &servers.Addresses{MySQL: stacktest.Admin(t), RedisURL: redisURL}}
	options := bench.Options{Duration: 200 * time.Millisecond, Scale: 0.002, Rig: shared}
	require.NoError(t, bench.Run(t.Context(), []string{"drop", "orders", "requests", "watchers", "events", "coordinator", "sales", "fair", "life", "tools"}, options, &out), out.String())
	for _, row := range []string{
		`saga +[1-9][\d,]* orders/s \([1-9][\d,]* orders, 0 refused\)`, `tcc, batched over --batch 1 +\d`, `200 orders expire together +back on sale in`, `/transactions/GID +\d`,
		`tcc +[1-9][\d,]* paid orders/s \(200 orders`, `400 buyers +200 told sold_out`, `payments, until the holds are sold +[1-9]`,
		`20 poll their own orders +[1-9].* 0 of 60 payments refused`, `tcc, 32 at a time +[1-9]`,
		`the feed, in pages of 1,000 +[1-9][\d,]* events/s \(400 events`, `a webhook on loopback +[1-9]`,
		`the log's cost to an order +-?\d`, `a unit is expired, until the next entrant has it +\d`, `orders in 10 sales at once +[1-9]`,
		`a sale of 16 variants +[1-9]`, `2,000 entries +[1-9]`, `drawn, and 10 winners have orders +\d`,
	} {
		require.Regexp(t, row, out.String())
	}
}

func TestAnUnknownBenchmarkIsNamed(t *testing.T) {
	require.ErrorContains(t, bench.Run(t.Context(), []string{"order"}, bench.Options{}, &strings.Builder{}), `no benchmark "order": choose from all, drop, orders`)
}

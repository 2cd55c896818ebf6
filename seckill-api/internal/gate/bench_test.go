package gate_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/redisconn"
	"seckill/stock-svc/stockapi"
)

func (f *fixture) redisSeconds() float64 {
	info := redisconn.ParseInfo(f.config.Redis.Info(f.t.Context(), "cpu").Val())
	seconds, err := strconv.ParseFloat(info["used_cpu_user"], 64)
	require.NoError(f.t, err)
	return seconds
}

// BenchmarkRedisTimeOfAPurchase reports the time of Redis's one thread that a purchase takes to be admitted and to be settled.
func BenchmarkRedisTimeOfAPurchase(b *testing.B) {
	const atOnce, roundsPerBatch = 128, 4
	for _, count := range []int{1, 1000} {
		b.Run(fmt.Sprint(count, " sales"), func(b *testing.B) {
			f := newFixture(b, 1)
			sales := make([]string, count)
			for i := range sales {
				sales[i] = fmt.Sprint("sale-", i)
				_, err := stockapi.CreateSale.Call(b.Context(), f.config.Stock, stockapi.Creation{Sale: stockapi.Sale{ID: sales[i], Total: 1e9, PerBuyerLimit: 1, Mode: batch.Saga}})
				require.NoError(b, err)
				require.NoError(b, f.Rebuilder.MakeReady(b.Context(), sales[i]))
			}
			var admitting, settling float64
			purchases := 0
			for b.Loop() {
				began := f.redisSeconds()
				for range roundsPerBatch {
					var crowd sync.WaitGroup
					for range atOnce {
						purchases++
						request := gate.Request{Sale: sales[purchases%count], Purchase: purchase(purchases, fmt.Sprint("buyer-", purchases), 1)}
						crowd.Go(func() { assert.Equal(b, "queued", f.ask(request)) })
					}
					crowd.Wait()
				}
				admitted := f.redisSeconds()
				for shard := range gate.Shard(min(count, gate.Shards)) {
					shard = (shard + gate.ShardOf(sales[0])) % gate.Shards
					sealed, err := f.Queue.Seal(b.Context(), shard, fmt.Sprint("g", purchases), 1)
					require.NoError(b, err)
					require.NoError(b, f.Queue.Finish(b.Context(), shard, sealed.GID, gate.Result{Ordered: sealed.Purchases}))
				}
				admitting, settling = admitting+admitted-began, settling+f.redisSeconds()-admitted
			}
			b.ReportMetric(admitting*1e6/float64(purchases), "admit-µs")
			b.ReportMetric(settling*1e6/float64(purchases), "settle-µs")
		})
	}
}

package compare_test

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/lab/bank"
	"seckill/lab/compare"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

// Speeds are not judged, only what holds on any machine.
func TestTheComparisonTellsThePatternsApart(t *testing.T) {
	redisURL, _ := stacktest.Redis(t)
	shared := rig.Options{Binary: stacktest.Binary(t), Servers: &servers.Addresses{MySQL: stacktest.Admin(t), RedisURL: redisURL}, Small: true}
	results, err := compare.Run(t.Context(), compare.Options{Duration: 40 * time.Millisecond, Rig: shared, Progress: io.Discard})
	require.NoError(t, err)
	require.Len(t, results, 12)
	require.NoError(t, compare.WriteTable(t.Output(), results))

	leastCommits := map[bank.Pattern]float64{bank.Plain: 2, bank.Saga: 2, bank.Message: 2, bank.TCC: 4, bank.XA: 4, bank.AT: 4}
	wrongTotals, undone := 0, 0
	for _, r := range results {
		wrongTotals, undone = wrongTotals+r.WrongTotalReads, undone+r.UndoneReads
		assert.Equal(t, r.Pattern != bank.Plain, r.Balanced, "%+v", r)
		assert.Equal(t, r.Pattern == bank.Plain, r.HalfDone > 0, "%+v", r)
		assert.True(t, r.PerSecond > 0 && r.P50 > 0 && r.P99 >= r.P50 && r.Reads > 0, "%+v", r)
		assert.GreaterOrEqual(t, r.BankCommits, leastCommits[r.Pattern], "%+v", r)
		if r.Pattern == bank.TCC || r.Pattern == bank.XA || r.Pattern == bank.Message {
			assert.Zero(t, r.UndoneReads, "%+v", r)
		}
		if r.Workload == compare.Hot && (r.Pattern == bank.XA || r.Pattern == bank.AT) {
			assert.True(t, r.Blocked > 2000 && r.Locked > 0, "%+v", r)
		}
	}
	assert.True(t, wrongTotals > 0 && undone > 0, "the reader must catch some transfers halfway")

	var markdown, chart strings.Builder
	require.NoError(t, compare.WriteMarkdown(&markdown, results))
	assert.Regexp(t, `(?m)^\| spread \| plain \|( [^|]+ \|){9} no \([1-9]\d*\) \|$`, markdown.String())
	require.NoError(t, compare.WriteChart(&chart, results))
	var svg struct {
		Bars []struct{} `xml:"g>g>rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(chart.String()), &svg))
	assert.Len(t, svg.Bars, 3*len(results))
	encoded, err := json.Marshal(results[0])
	require.NoError(t, err)
	assert.Regexp(t, `^{"pattern":"plain","workload":"hot","per_second":.*"p50_ms":.*"p99_ms":.*"balanced":false`, string(encoded))
}

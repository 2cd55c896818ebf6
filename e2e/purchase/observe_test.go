package purchase_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func fetch(t require.TestingT, url string) (status int, body string) {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func readFile(t require.TestingT, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// awaitMetrics waits until each series, named without "seckill_", lies within its bounds.
func awaitMetrics(t *testing.T, url string, bounds map[string][2]float64) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, page := fetch(c, url)
		for series, bound := range bounds {
			_, rest, _ := strings.Cut(page, "\nseckill_"+series+" ")
			text, _, _ := strings.Cut(rest, "\n")
			value, err := strconv.ParseFloat(text, 64)
			assert.True(c, err == nil && bound[0] <= value && value <= bound[1], "%s is %q, not in %v", series, text, bound)
		}
	}, books.Patience, 4*books.Poll)
}

func TestMetricsAndLogsFollowASaleAsDocumented(t *testing.T) {
	stack, network := proxied(t, rig.Options{Settings: map[string]string{"SECKILL_LOG_FORMAT": "json", "SECKILL_LOG_LEVEL": "debug"}})
	api, s := stack.Process(rig.API), saletest.OneEach(t, stack, batch.Saga, 2)
	const many = 1e9
	awaitMetrics(t, api.MetricsURL, map[string][2]float64{`compensations_total{cause="interrupted",mode="tcc"}`: {0, 0}, "gate_rebuilds_total": {0, 0}})

	private := shopapi.NewPurchase{AddressID: "private-address", Metadata: map[string]string{"note": "private-note"}}
	ordered, err := stack.Buyer("li").Buy(t.Context(), s.ID, "key", private, wait)
	require.NoError(t, err)
	network.SetRule(func(call faults.Call) faults.Fault {
		return faults.Fault{DropRequest: call.Role == rig.Orchestrator || call.Path == string(orderapi.Due)}
	})
	failed, err := s.Ask("wu", "key", 0)
	require.NoError(t, err)
	s.Stock.Change("UPDATE sales SET total = 1, available = 0")
	assert.Equal(t, []string{"queued", "limit_reached", "sold_out"}, []string{fixture.Outcome(s.Ask("wu", "key", 0)), s.Try("li", ""), s.Try("xu", "")})
	_, err = stack.Buyer("li").Buy(t.Context(), "no-such-sale", "", private, 0)
	require.Error(t, err)
	awaitMetrics(t, api.MetricsURL, map[string][2]float64{"queue_depth": {1, 1}, "queue_age_seconds": {1, many}, "relay_lag_seconds": {1, many}})

	network.SetRule(nil)
	require.Equal(t, "failed: sold_out", s.Try("wu", "key"))
	awaitMetrics(t, api.MetricsURL, map[string][2]float64{
		`admissions_total{result="queued"}`: {2, 2}, `admissions_total{result="replayed"}`: {2, 2}, `admissions_total{result="not_found"}`: {1, 1},
		`admissions_total{result="limit_reached"}`: {1, 1}, `admissions_total{result="sold_out"}`: {1, 1},
		`purchases_settled_total{outcome="ordered"}`: {1, 1}, `purchases_settled_total{outcome="failed"}`: {1, 1},
		`compensations_total{cause="refused",mode="saga"}`: {1, 1}, "gate_rebuilds_total": {1, many},
		"batch_size_sum": {2, 2}, "settle_seconds_count": {2, 2}, "queue_depth": {0, 0}, "queue_age_seconds": {0, 0}, "relay_lag_seconds": {0, 1},
	})

	gids, log := map[string]string{}, readFile(t, api.Log)
	for line := range strings.Lines(log) {
		var entry map[string]any
		require.NoError(t, jsonx.Unmarshal([]byte(line), &entry), line)
		if id, named := entry["purchase"].(string); named {
			gids[id], _ = entry["gid"].(string)
		}
	}
	for _, id := range []string{ordered.ID, failed.ID} {
		assert.Contains(t, s.Stock.Column("SELECT gid FROM holds WHERE id = ?", id), gids[id])
	}
	assert.NotContains(t, log, "private-")

	// A webhook has series only once it has tried to deliver.
	endpoint := httptest.NewServer(http.NotFoundHandler())
	defer endpoint.Close()
	_, err = shopapi.PutWebhook.Call(t.Context(), stack.Operator, shopapi.WebhookRequest{Name: "deaf", Body: shopapi.NewWebhook{URL: endpoint.URL}})
	require.NoError(t, err)
	saletest.OneEach(t, stack, batch.Saga, 1)
	awaitMetrics(t, api.MetricsURL, map[string][2]float64{
		`webhook_deliveries_total{result="failed",webhook="deaf"}`: {1, many}, `webhook_retrying{webhook="deaf"}`: {1, many}, `webhook_lag_seconds{webhook="deaf"}`: {0, many},
	})

	_, page := fetch(t, api.MetricsURL)
	for _, chosen := range []string{s.ID, "no-such-sale", `"li"`, gids[ordered.ID]} {
		assert.NotContains(t, page, chosen, "a label without bound")
	}
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	served := names(`# TYPE (seckill_\w+ \w+)`, page)
	assert.Equal(t, served, names(`(?m)^(seckill_\w+ \w+)`, strings.NewReplacer("| `", "", "` |", "").Replace(readFile(t, "../../docs/observability.md"))))
	assert.Subset(t, names(`# TYPE (seckill_\w+)`, page), names(`(seckill_\w+)`, readFile(t, "../../deploy/alerts.yml")))
	for _, path := range []string{"/metrics", "/debug/pprof/"} {
		status, _ := fetch(t, stack.URL+path)
		assert.Equal(t, http.StatusNotFound, status, "%s on the public port", path)
	}
}

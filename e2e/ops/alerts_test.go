package ops_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/seckill-api/shopapi"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// troubles holds, in promtool's notation, a sample a minute of series that are quiet for ten minutes and then not.
// One failure in the quiet time must not page anybody.
var troubles = []struct{ alert, series, values string }{
	{"SeckillPurchasesStuck", `seckill_queue_age_seconds`, "0x9 60+60x10"},
	{"SeckillPurchasesMakeNoProgress", `seckill_purchases_stuck`, "0x9 1x10"},
	{"SeckillTurningBuyersAway", `seckill_admissions_total{result="unavailable"}`, "0 0 1x7 2+1x10"},
	{"SeckillRelayBehind", `seckill_relay_lag_seconds`, "0x9 60+60x10"},
	{"SeckillWebhookBehind", `seckill_webhook_lag_seconds{webhook="alerts"}`, "0x9 60+60x10"},
	{"SeckillTransactionsInterrupted", `seckill_compensations_total{cause="interrupted"}`, "0 0 1x7 2+1x10"},
	{"SeckillGateRebuilt", `seckill_gate_rebuilds_total`, "0x14 1x5"},
	{"SeckillDeadLetters", `seckill_dead_letters_total`, "0x14 1x5"},
	{"SeckillDeadLetters", `seckill_dead_letter_queue_depth`, "0x9 1x10"},
}

func TestEveryAlertFiresAtTheDefaultScrapeInterval(t *testing.T) {
	t.Parallel()
	promtool, err := process.Find("prometheus", "promtool")
	require.NoError(t, err)
	path, err := filepath.Abs("../../deploy/alerts.yml")
	require.NoError(t, err)
	rules, err := os.ReadFile(path)
	require.NoError(t, err)
	// A webhook's series exist only while it does.
	stack, endpoint := stacktest.PackageStack(t), httptest.NewServer(http.NotFoundHandler())
	defer endpoint.Close()
	_, err = shopapi.PutWebhook.Call(t.Context(), stack.Operator, shopapi.WebhookRequest{Name: "alerts", Body: shopapi.NewWebhook{URL: endpoint.URL}})
	require.NoError(t, err)
	var exposed string
	assert.Eventually(t, func() bool {
		exposed = send(t, http.MethodGet, stack.Process(rig.API).MetricsURL, "", "", nil).body
		return strings.Contains(exposed, "seckill_webhook_lag_seconds")
	}, books.Patience, books.Poll)
	_, err = shopapi.DeleteWebhook.Call(t.Context(), stack.Operator, shopapi.NamePath{Name: "alerts"})
	require.NoError(t, err)

	type object = map[string]any
	var tests []object
	var tested []string
	for _, trouble := range troubles {
		name, _, _ := strings.Cut(trouble.series, "{")
		assert.Contains(t, exposed, "\n"+name)
		firing := `ALERTS{alertstate="firing", alertname="` + trouble.alert + `"}`
		tested = append(tested, trouble.alert)
		tests = append(tests, object{
			"name": trouble.alert, "interval": "1m",
			"input_series": []object{{"series": trouble.series, "values": trouble.values}},
			"promql_expr_test": []object{
				{"eval_time": "9m", "expr": "count(max_over_time(" + firing + "[10m]))"},
				{"eval_time": "19m", "expr": "count(" + firing + ")", "exp_samples": []object{{"labels": "{}", "value": 1}}},
			},
		})
	}
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(rules), -1) {
		assert.Contains(t, tested, alert[1])
	}

	// A real scrape is never exactly on time. Evaluating between two of them keeps a range from gaining a sample at its edge.
	text, err := json.Marshal(object{"rule_files": []string{path}, "evaluation_interval": "59s", "tests": tests})
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "tests.yml")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", file).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

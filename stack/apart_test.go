package stack_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
)

// twoOfEveryRole starts all ten processes at once, so their migrations race too.
func twoOfEveryRole() rig.Options {
	return rig.Options{
		Instances: map[rig.Role]int{rig.API: 2, rig.Stock: 2, rig.Order: 2, rig.Orchestrator: 2, rig.Console: 2},
		Settings:  map[string]string{"SECKILL_DRAIN_DELAY": "500ms", "SECKILL_LOG_LEVEL": "debug"},
	}
}

func TestRolesApart(t *testing.T) {
	t.Parallel()
	stack := stacktest.Stack(t, twoOfEveryRole())

	t.Run("each has only its own credentials", func(t *testing.T) {
		own := map[rig.Role][]string{
			rig.Stock:        {stack.StockDSN, stack.StockToken, stack.BranchSecret},
			rig.Order:        {stack.OrderDSN, stack.OrderToken, stack.BranchSecret},
			rig.Orchestrator: {stack.DTMDSN, stack.DTMToken},
			rig.Console:      {stack.OperatorToken, stack.DTMToken},
			rig.API:          {stack.RedisURL, stack.JWTSecret, stack.OperatorToken, stack.PaymentToken, stack.DTMToken, stack.StockToken, stack.OrderToken, stack.BranchSecret},
		}
		for role, expected := range own {
			var held []string
			for _, entry := range stack.Process(role).Env {
				if name, value, _ := strings.Cut(entry, "="); isCredential(name) {
					held = append(held, value)
				}
			}
			assert.ElementsMatch(t, expected, held, role)
		}
	})

	t.Run("a unit returned through one API is sold by the other", func(t *testing.T) {
		through := func(instance int) *rig.Rig {
			direct := stack.Settings
			direct.URL = stack.Processes(rig.API)[instance].URLs[rig.API]
			return rig.Attach(direct)
		}
		first := saletest.OneEach(t, through(0), batch.Saga, 1)
		second := saletest.At(t, through(1), first.ID)
		id := first.OrderAs("li")
		second.RequireRefusal("wang", problem.SoldOut)

		_, err := first.As("li").Cancel(t.Context(), id)
		require.NoError(t, err)
		second.ExpectOrders(1, second.Buy("wang"))
	})

	t.Run("a rolling restart fails no purchase", func(t *testing.T) {
		var rolled atomic.Bool
		var crowd sync.WaitGroup
		var sales []saletest.Sale
		const lanes = 4
		told := make([][lanes][]string, len(saletest.Modes))
		for n, mode := range saletest.Modes {
			s := saletest.OneEach(t, stack, mode, 1_000_000)
			sales = append(sales, s)
			for lane := range lanes {
				crowd.Go(func() {
					for turn := 0; !rolled.Load() && !t.Failed(); turn++ {
						purchase, err := s.Follow(s.Own(fmt.Sprint(lane, "-", turn)), "key")
						assert.Equal(t, "ordered", fixture.Outcome(purchase, err))
						told[n][lane] = append(told[n][lane], purchase.ID)
					}
				})
			}
		}
		for _, instance := range stack.Processes() {
			assert.NoError(t, instance.Stop())
			assert.NoError(t, instance.Start(t.Context()))
		}
		rolled.Store(true)
		crowd.Wait()
		for n, s := range sales {
			ordered := slices.Concat(told[n][:]...)
			require.NotEmpty(t, ordered)
			s.ExpectOrders(len(ordered), ordered...)
		}
	})

	t.Run("no secret reaches a log", func(t *testing.T) {
		for _, instance := range stack.Processes() {
			log, err := os.ReadFile(instance.Log)
			require.NoError(t, err)
			for name, value := range stack.Shared() {
				if _, password, found := strings.Cut(strings.TrimPrefix(value, "redis://"), ":"); found {
					value, _, _ = strings.Cut(password, "@")
				}
				assert.False(t, isCredential(name) && strings.Contains(string(log), value), "%s is in %s", name, instance.Log)
			}
		}
	})

	t.Run("metrics and profiles are off the public port", func(t *testing.T) {
		internal := strings.TrimSuffix(stack.Process(rig.API).MetricsURL, "/metrics")
		for _, path := range []string{"/metrics", "/debug/pprof/goroutine?debug=1"} {
			assert.Contains(t, get(t, internal+path, http.StatusOK), "goroutine")
			get(t, stack.URL+path, http.StatusNotFound)
		}
	})

	t.Run("a wrong token stops start-up", func(t *testing.T) {
		for _, variable := range []string{"SECKILL_STOCK_TOKEN", "SECKILL_ORDER_TOKEN", "SECKILL_DTM_TOKEN"} {
			output := refused(t, append(stack.Env(), variable+"="+strings.Repeat("x", 32)), "--role=api", "--port=0")
			assert.Contains(t, output, variable+" ("+settings.Flag(variable)+"): the ")
		}
	})
}

func isCredential(variable string) bool {
	return variable == "SECKILL_REDIS_URL" || strings.HasPrefix(variable, "SECKILL_") &&
		(strings.HasSuffix(variable, "_DSN") || strings.HasSuffix(variable, "_TOKEN") || strings.HasSuffix(variable, "_SECRET"))
}

func get(t *testing.T, url string, status int) string {
	t.Helper()
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, status, response.StatusCode, "%s: %s", url, body)
	return string(body)
}

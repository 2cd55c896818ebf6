//go:build outside

package stack_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestOutsideConsoleOnAnUnmodifiedDTM(t *testing.T) {
	dtm, _ := unmodifiedDTM(t)
	stack := stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.Orchestrator}, Settings: map[string]string{"SECKILL_DTM_URL": dtm.URL}})
	sale := saletest.Named(t, stack, "console", batch.Saga, 1)
	sale.ExpectOrders(1, sale.AskTwice(1, sale.Follow)...)
	for i := range 50 { // a full page, after which this DTM offers another
		require.NoError(t, dtm.Prepare(t.Context(), dtmapi.Request{GID: fmt.Sprint("open-", i), Type: "tcc", TimeoutSeconds: 3600}))
	}
	require.NoError(t, dtm.Subscribe(t.Context(), "..", dtmapi.Subscriber{URL: "http://user:hidden@" + stack.ConsoleURL[len("http://"):]}))

	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(books.Patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	open := func(path string) { require.NoError(t, chromedp.Do(tab, chromedp.Navigate(stack.ConsoleURL+path))) }
	holds := func(condition string) {
		require.Eventually(t, func() bool {
			held, err := chromedp.Run(tab, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+condition+")"))
			return err == nil && held
		}, books.Patience, 50*time.Millisecond, condition)
	}
	sees := func(pattern string) { holds(pattern + `.test(document.querySelector("main").innerText)`) }
	click := func(selector string) { holds(fmt.Sprintf(`document.querySelector(%q).click() ?? true`, selector)) }

	open("/transactions?type=tcc")
	holds(fmt.Sprintf(`document.querySelector("[name=token]").value = %q`, stack.OperatorToken))
	click("main button")
	holds(`document.querySelectorAll("tbody tr").length === 50 && !document.querySelector("[rel=next]")`)
	open("/transactions?type=saga")
	click("tbody a")
	sees(`/records neither attempts nor errors[^]*stock: action[^]*In the order database: committed[^]*buyer-0/`)
	open("/topics")
	sees(`/http:..xxxxx@/`)
	click("a.danger")
	click("button.solid")
	sees(`/No topics/`)
	open("/transactions/open-0/stop")
	click("[name=understood]")
	click("button.solid")
	sees(`/open-0 (failed|stopped)/`)
	open("/events")
	sees(`/operator\s+topic.delete_requested[^]*operator\s+transaction.stop_requested\s+open-0/`)
}

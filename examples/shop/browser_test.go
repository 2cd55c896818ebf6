package main

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
)

// tab is the shop in a real Chromium. An exception on the page fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

func newTab(t *testing.T, url string) tab {
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WindowSize(1000, 800), chromedp.WSURLReadTimeout(books.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		stop()
	})
	require.NoError(t, chromedp.Listen(ctx, func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Error(thrown.ExceptionDetails)
		}
	}), "this test needs Chromium on PATH; make test installs it")
	b := tab{t: t, ctx: ctx, url: url}
	b.reload()
	return b
}

func (b tab) reload() { require.NoError(b.t, chromedp.Do(b.ctx, chromedp.Navigate(b.url))) }

// until waits for an element to be visible and to meet a JavaScript condition, in which it is e.
func (b tab) until(selector, condition string) {
	b.t.Helper()
	script := fmt.Sprintf(`(e => e?.checkVisibility() && (%s) ? "" : "The page says: " + document.body.innerText)(document.querySelector(%q))`, condition, selector)
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		complaint, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
		require.NoError(c, err)
		require.Empty(c, complaint)
	}, books.Patience, 50*time.Millisecond)
}

func (b tab) sees(selector, text string) {
	b.t.Helper()
	b.until(selector, fmt.Sprintf("e.textContent.includes(%q)", text))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.until(selector, "!e.disabled && (e.click() ?? true)")
}

func (b tab) logIn(name string, member bool) {
	b.t.Helper()
	b.until("body", "sessionStorage.clear() ?? true")
	b.reload()
	b.sees("#shell .take", "Log in first")
	b.until("[name=name]", "e.focus() ?? true")
	require.NoError(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(name)))
	if member {
		b.click("[name=member]")
	}
	b.click("#login button")
	b.sees("#account span", name)
}

// take chooses a size, and buys it or enters its draw.
func (b tab) take(sale, size string) {
	b.t.Helper()
	b.click(fmt.Sprintf("#%s [value=%q]", sale, size))
	b.click("#" + sale + " .take")
}

package main

import (
	"flag"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

var picture = flag.String("picture", "", "saves a screenshot of the shop to this file, for the README")

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestTwoVisitorsBuyPayEnterAndWaitInABrowser(t *testing.T) {
	stack := stacktest.Stack(t, rig.Options{})
	require.NoError(t, createSales(t.Context(), stack.Operator, 5*time.Minute, 9*time.Minute))
	handler, err := storefront{payments: stack.Payments, jwtSecret: stack.JWTSecret}.handler()
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	b, orders := newTab(t, server.URL), books.Connect(t, stack.OrderDSN)

	const guest = "<img src=x onerror=alert(1)>"
	b.logIn(guest, false)
	b.sees("#runner .clock", "Starts in ")
	b.take("runner", "42")
	b.sees("#runner .notice", "not started for you")
	b.take("shell", "M")
	b.sees("#shell .entry", "in the draw for size M")

	b.logIn("Ann", true)
	b.take("runner", "42")
	b.sees("#runner .order", "Size 42 is yours")
	b.sees(`#runner label:has([value="42"])`, "sold out")
	b.take("shell", "M")
	b.sees("#shell .entry", "in the draw for size M")
	if *picture != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(*picture, image, 0o600))
	}
	b.take("runner", "41")
	b.sees("#runner .notice", "one for each buyer")
	b.reload()
	b.click("#runner .pay")
	b.sees("#runner .order", "is paid")

	require.NoError(t, fixture.Sale{ID: "shell", Stack: stack}.DrawNow(t.Context()))
	b.sees(`#shell label:has([value="M"])`, "sold out")
	var winners []string
	require.Eventually(t, func() bool {
		winners = orders.Column("SELECT buyer FROM orders WHERE sale_id = 'shell'")
		return len(winners) > 0
	}, books.Patience, books.Poll)
	winner, next := winners[0], map[string]string{"Ann": guest, guest: "Ann"}[winners[0]]
	b.logIn(next, false)
	b.sees("#shell .entry", "number 1 in line")
	b.logIn(winner, false)
	b.click("#shell .cancel")
	b.sees("#shell .order", "is cancelled")
	b.logIn(next, false)
	b.sees("#shell .entry", "You won")
	b.click("#shell .pay")
	b.sees("#shell .order", "is paid")
}

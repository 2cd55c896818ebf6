package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/dtm-labs/client/dtmcli"
	"github.com/go-resty/resty/v2"
	"golang.org/x/sync/errgroup"

	_ "seckill/internal/dtmlog" // dtmcli logs through it
	"seckill/stack/rig"
)

const manyCallers = 32

// coordinator times the orchestrator alone, as a team uses it that has transactions of its own:
// DTM's client, one transaction at a time for each caller, and two branches that do nothing.
func (b *bench) coordinator(ctx context.Context) error {
	var calls atomic.Int64
	branch := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer branch.Close()
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		transport := &http.Transport{MaxIdleConnsPerHost: manyCallers}
		defer transport.CloseIdleConnections()
		dtmcli.GetRestyClient().SetAuthToken(s.DTMToken).SetTransport(transport)
		url, payload := branch.URL, map[string]int{"amount": 30}
		saga := func(gid string) error {
			plan := dtmcli.NewSaga(s.DTM.URL, gid).Add(url, url, payload).Add(url, url, payload)
			plan.WaitResult = true
			return plan.Submit()
		}
		tcc := func(gid string) error {
			return dtmcli.TccGlobalTransaction2(s.DTM.URL, gid, func(t *dtmcli.Tcc) { t.WaitResult = true }, func(t *dtmcli.Tcc) (*resty.Response, error) {
				if _, err := t.CallBranch(payload, url, url, url); err != nil {
					return nil, err
				}
				return t.CallBranch(payload, url, url, url)
			})
		}
		for _, pattern := range []struct {
			name     string
			run      func(gid string) error
			branches int64
		}{{"saga", saga, 2}, {"tcc", tcc, 4}} {
			for _, callers := range []int{1, manyCallers} {
				label := fmt.Sprintf("%s, %d at a time", pattern.name, callers)
				calls.Store(0)
				committed, took, err := b.repeatFor(ctx, callers, func(n int64) error { return pattern.run(fmt.Sprint(pattern.name, "-", callers, "-", n)) })
				if err == nil && calls.Load() < committed*pattern.branches {
					err = fmt.Errorf("%d transactions made only %d calls", committed, calls.Load())
				}
				if err != nil {
					return fmt.Errorf("%s: %w", label, err)
				}
				b.row(label, "%s transactions/s", whole(float64(committed)/took.Seconds()))
			}
		}
		return nil
	})
}

// repeatFor has each of the callers do work again and again, for the length of a load.
func (b *bench) repeatFor(ctx context.Context, callers int, work func(n int64) error) (count int64, took time.Duration, err error) {
	var next atomic.Int64
	began := time.Now()
	group, running := errgroup.WithContext(ctx)
	for range callers {
		group.Go(func() (err error) {
			for err == nil && running.Err() == nil && time.Since(began) < b.Duration {
				err = work(next.Add(1))
			}
			return err
		})
	}
	err = cmp.Or(group.Wait(), ctx.Err())
	return next.Load(), time.Since(began), err
}

package console_test

import (
	"bytes"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/console"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/secret"
	"seckill/internal/sqldb"
	"seckill/lab/faults"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

const (
	patience = 60 * time.Second
	markup   = "<img src=x onerror=alert(1)>"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait for a retry or a refresh
	stacktest.Main(withChromium{m})
}

// withChromium closes the shared browser after the tests.
type withChromium struct{ *testing.M }

func (m withChromium) Run() int {
	defer func() { closeChromium() }()
	return m.M.Run()
}

// world is a stack to use the console of.
type world struct {
	*rig.Rig
	t *testing.T
	// cut has the sales that are cut off from the order service.
	cut     *sync.Map
	coupons *coupons
}

// newWorld uses the stack that the package's tests share.
func newWorld(t *testing.T) world { return world{Rig: stacktest.PackageStack(t), t: t} }

// newFaultyWorld has a stack of its own, with an added branch and an order service that can be cut off.
func newFaultyWorld(t *testing.T) world {
	proxy, cut := faults.New(), &sync.Map{}
	t.Cleanup(proxy.Close)
	proxy.SetRule(func(call faults.Call) (fault faults.Fault) {
		for sale := range cut.Range {
			if call.Role == rig.Order && call.Branch() && call.Op != "try" && bytes.Contains(call.Body, []byte(`"`+sale.(string)+`"`)) {
				fault.DropRequest = true
			}
		}
		return fault
	})
	coupons := newCoupons(t)
	return world{Rig: stacktest.Stack(t, rig.Options{Proxy: proxy.Front, Settings: coupons.settings()}), t: t, cut: cut, coupons: coupons}
}

func newID() string { return "x" + statefile.NewSecret()[:10] }

func (w world) newSale(mode batch.Mode) string {
	sale, err := w.Operator.CreateSale(w.t.Context(), newID(), shopapi.NewSale{Name: markup, Stock: new(int64(10)), Price: new(int64(1999)), Mode: mode})
	require.NoError(w.t, err)
	return sale.ID
}

// order buys a unit, and returns the order as an operator sees it.
func (w world) order(sale, buyer string) shopapi.Order {
	purchase, err := w.Buyer(buyer).Buy(w.t.Context(), sale, "", shopapi.NewPurchase{AddressID: markup}, 30)
	require.NoError(w.t, err)
	order, err := w.Operator.FindOrder(w.t.Context(), purchase.ID)
	require.NoError(w.t, err)
	return order
}

// stick cuts a sale off from the order service, buys from it, and ages the transaction until it counts as stuck.
func (w world) stick(sale, buyer string) (gid string, purchase shopapi.Purchase) {
	ctx := w.t.Context()
	w.cut.Store(sale, true)
	purchase, err := w.Buyer(buyer).Buy(ctx, sale, "", shopapi.NewPurchase{}, 0)
	require.NoError(w.t, err)
	eventually(w.t, func() bool {
		page, err := w.DTM.List(ctx, dtmapi.Filter{Status: dtmapi.Submitted, Limit: 1})
		require.NoError(w.t, err)
		for _, transaction := range page.Transactions {
			gid = transaction.GID
		}
		failures, _, err := w.DTM.Failures(ctx, gid)
		require.NoError(w.t, err)
		return len(failures) > 0
	})
	w.exec(w.DTMDSN, "UPDATE trans_global SET create_time = create_time - INTERVAL 1 MINUTE WHERE gid = ?", gid)
	return gid, purchase
}

func (w world) exec(dsn, statement string, args ...any) {
	db, err := sqldb.Open(dsn)
	require.NoError(w.t, err)
	defer sqldb.Close(db)
	require.NoError(w.t, db.Exec(statement, args...).Error)
}

type fields = map[string]any

// tellDTM acts as some other client of the same DTM.
func (w world) tellDTM(operation string, body fields) {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.DTM.URL+"/"+operation, bytes.NewReader(jsonx.Marshal(body)))
	require.NoError(w.t, err)
	request.Header.Set("Authorization", "Bearer "+w.DTM.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	require.Equal(w.t, http.StatusOK, response.StatusCode)
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the condition never came to hold")
	}
}

func listen(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// ownConsole serves a console in this process.
func ownConsole(t *testing.T, token secret.Pair, api string, dtm dtmapi.Client) string {
	service, err := console.Open(context.Background(), console.Config{APIURL: api, OperatorToken: token, DTM: dtm})
	require.NoError(t, err)
	return listen(t, service.Handler())
}

// apiExcept passes every request on to the API, but for those to one path.
func (w world) apiExcept(path string, handle http.HandlerFunc) http.Handler {
	target, err := url.Parse(w.Operator.URL)
	require.NoError(w.t, err)
	api := http.NewServeMux()
	api.Handle("/", httputil.NewSingleHostReverseProxy(target))
	api.Handle(path, handle)
	return api
}

// hire adds a member of staff, and returns their name and token.
func (w world) hire(role shopapi.Role) (name, token string) {
	member, err := shopapi.AddStaff.Call(w.t.Context(), w.Operator, shopapi.WithBody[shopapi.NewMember]{Body: shopapi.NewMember{Name: newID(), Role: role}})
	require.NoError(w.t, err)
	return member.Name, member.Token
}

func (w world) sale(id string) shopapi.Sale {
	sale, err := w.Operator.Sale(w.t.Context(), id)
	require.NoError(w.t, err)
	return sale
}

// refusedPurchase makes a purchase that the order service refuses: behind the gate's back, its buyer is given another's order.
func (w world) refusedPurchase(sale, buyer string) shopapi.Purchase {
	order := w.order(sale, newID())
	w.exec(w.OrderDSN, "UPDATE orders SET buyer = ? WHERE id = ?", buyer, order.ID)
	w.exec(w.OrderDSN, "UPDATE buyer_units SET buyer = ? WHERE sale_id = ? AND buyer = ?", buyer, sale, order.Buyer)
	refused, err := w.Buyer(buyer).Buy(w.t.Context(), sale, "", shopapi.NewPurchase{}, 30)
	require.NoError(w.t, err)
	require.Equal(w.t, shopapi.Failed, refused.Status)
	return refused
}

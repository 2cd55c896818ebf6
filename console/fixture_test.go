package console_test

import (
	"bytes"
	"context"
	"flag"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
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
	stacktest.Main(m)
}

// world is a stack whose order service can be cut off, sale by sale.
type world struct {
	*rig.Rig
	t   *testing.T
	cut *sync.Map
}

// newWorld uses the stack that the package's tests share.
func newWorld(t *testing.T) world { return world{Rig: stacktest.PackageStack(t), t: t} }

// newFaultyWorld has a stack of its own.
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
	return world{Rig: stacktest.Stack(t, rig.Options{Proxy: proxy.Front}), t: t, cut: cut}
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
	db, err := sqldb.Open(dsn, nil)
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

// visitor uses the console without a browser, and so without its scripts.
type visitor struct {
	t      *testing.T
	url    string
	client *http.Client
}

// reply is where a request ended up. Its text is the page without its tags.
type reply struct {
	status           int
	path, html, text string
}

func newVisitor(t *testing.T, consoleURL string) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{t: t, url: consoleURL, client: &http.Client{Jar: jar}}
}

func loggedIn(t *testing.T, consoleURL, token string) visitor {
	v := newVisitor(t, consoleURL)
	require.Equal(t, "/healthz", v.post("/login", "token", token, "next", "/healthz").path)
	return v
}

func (w world) visitor() visitor { return loggedIn(w.t, w.ConsoleURL, w.OperatorToken) }

func (v visitor) get(path string) reply { return v.send(http.MethodGet, path, nil, nil) }

// post sends a form, given as names and values in turn.
func (v visitor) post(path string, pairs ...string) reply {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return v.send(http.MethodPost, path, form, nil)
}

var tags = regexp.MustCompile(`<[^>]*>`)

func (v visitor) send(method, path string, form url.Values, headers map[string]string) reply {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.url+path, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := v.client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	text := html.UnescapeString(strings.Join(strings.Fields(tags.ReplaceAllString(string(body), " ")), " "))
	return reply{response.StatusCode, response.Request.URL.Path, string(body), text}
}

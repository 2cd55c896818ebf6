package console_test

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/console/inspect"
	"seckill/internal/batch"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

func (w world) steps(gid string) (steps []string) {
	report, err := inspect.Show(w.t.Context(), w.DTM, w.Operator, gid)
	require.NoError(w.t, err)
	for _, step := range report.Steps {
		steps = append(steps, step.Service+" "+step.Op+": "+step.State+strings.Repeat(" +row", len(step.Barriers)))
	}
	return steps
}

func TestTimelineFollowsACommitAndARollback(t *testing.T) {
	t.Parallel()
	for mode, want := range map[batch.Mode][2][]string{
		batch.Saga: {
			{"stock action: succeeded +row", "order action: succeeded +row", "order compensate: not run", "stock compensate: not run"},
			{"stock action: succeeded +row", "order action: refused +row", "order compensate: succeeded +row", "stock compensate: succeeded +row"},
		},
		batch.TCC: {
			{
				"stock try: succeeded +row", "order try: succeeded +row", "order confirm: succeeded +row", "stock confirm: succeeded +row",
				"order cancel: not run", "stock cancel: not run",
			},
			{
				"stock try: succeeded +row", "order try: refused +row", "order confirm: not run", "stock confirm: not run",
				"order cancel: succeeded +row", "stock cancel: succeeded +row",
			},
		},
	} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			sale := w.newSale(mode)
			order := w.order(sale, "li")
			require.Equal(t, want[0], w.steps(order.GID))

			refused := w.refusedPurchase(sale, "wang")
			v := w.visitor()
			gid := v.get("/search?q=wang&sale="+sale).find(t, `/transactions/([^?]+)\?purchase=`+refused.ID)
			require.Equal(t, want[1], w.steps(gid))
			require.Contains(t, v.get("/transactions/"+gid).text, refused.ID+" "+sale+" wang 1 limit reached")
		})
	}
}

func TestForeignTransactionsShowWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	branch := withPassword(listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))) + "/mail?key=hidden-key"
	begin := func(kind string) fields {
		return fields{"gid": markup + "/?#" + newID(), "trans_type": kind, "wait_result": true, "branch_headers": fields{"Credential": "hidden-header"}}
	}
	saga, message, xa, workflow := begin("saga"), begin("msg"), begin("xa"), begin("workflow")
	for _, request := range []fields{saga, message} {
		request["steps"], request["payloads"] = []fields{{"action": branch}}, []string{"payload " + markup}
		w.tellDTM("submit", request)
	}
	w.tellDTM("prepare", xa)
	w.tellDTM("registerBranch", fields{"gid": xa["gid"], "trans_type": "xa", "branch_id": "01", "url": branch, "data": "payload " + markup})
	w.tellDTM("submit", xa)
	workflow["custom_data"] = "{}"
	workflow["retry_interval"] = 3600
	w.tellDTM("prepareWorkflow", workflow)
	w.tellDTM("registerBranch", fields{"gid": workflow["gid"], "trans_type": "workflow", "branch_id": "01", "op": "action", "status": "succeed", "data": "payload " + markup})

	v := w.visitor()
	for _, request := range []fields{saga, message, xa, workflow} {
		gid := request["gid"].(string)
		list, page := v.get("/transactions?type="+request["trans_type"].(string)), v.get("/search?q="+url.QueryEscape(gid))
		require.Contains(t, list.text, gid)
		require.Equal(t, "/transactions/"+gid, page.path)
		require.Contains(t, page.text, "branch 01 succeeded")
		require.Contains(t, page.text, "payload "+markup)
		printed := w.succeeds("tx", "show", gid, "--json") + w.succeeds("tx", "list", "--json")
		for _, shown := range []string{list.html, page.html, printed} {
			require.NotContains(t, shown, "hidden-")
			require.NotContains(t, shown, markup)
		}
	}
}

func TestListIsFilteredAndPagedWithTheStuckFirst(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	v, ctx := w.visitor(), t.Context()
	require.Contains(t, v.get("/transactions").text, "No transactions yet")
	stuck, _ := w.stick(w.newSale(batch.TCC), "li")
	sale := w.newSale(batch.Saga)
	first, second := w.order(sale, "li").GID, w.order(sale, "wang").GID
	listed := func(filter dtmapi.Filter) (gids []string) {
		for filter.Limit = 1; ; {
			listing, err := inspect.List(ctx, w.DTM, filter)
			require.NoError(t, err)
			for _, item := range listing.Items {
				gids = append(gids, item.GID)
			}
			if listing.Next == nil {
				return gids
			}
			filter.Position = *listing.Next
		}
	}
	aWhileAgo := time.Now().Add(-time.Minute)
	require.Equal(t, []string{stuck, second, first, stuck}, listed(dtmapi.Filter{}), "first, and again in its place on a later page")
	require.Equal(t, []string{stuck}, listed(dtmapi.Filter{Status: inspect.Stuck}))
	require.Equal(t, []string{second, first}, listed(dtmapi.Filter{Status: dtmapi.Succeed}))
	require.Equal(t, []string{second, first}, listed(dtmapi.Filter{Type: "saga"}))
	require.Equal(t, []string{second, first}, listed(dtmapi.Filter{From: aWhileAgo.Add(time.Second)}))
	require.Equal(t, []string{stuck}, listed(dtmapi.Filter{Until: aWhileAgo.Add(time.Second)}))

	require.Regexp(t, "1 stuck.*"+stuck+" tcc .* no reply: .*"+second+".*"+first, v.get("/transactions").text)
	require.Contains(t, v.get("/transactions?until=2020-01-01T00:00").text, "No transaction matches")
	for query, field := range map[string]string{"status=done": "status:", "type=2pc": "type:", "from=noon": "from:", "cursor=x": "cursor:"} {
		page := v.get("/transactions?" + query)
		require.Equal(t, http.StatusBadRequest, page.status)
		require.Contains(t, page.text, field)
	}
	minute := time.Now().UTC().Format("2006-01-02T15:04")
	w.exec(w.DTMDSN, "UPDATE trans_global SET create_time = ? WHERE gid = ?", minute+":59.5", second)
	b := w.browser(w.OperatorToken, "/search")
	require.Contains(t, b.get("/transactions?zone=UTC&from="+minute+"&until="+minute).text, second)
	page := b.submit(b.get("/transactions?type=tcc").link("Retry all"))
	require.Contains(t, page.text, "due for a retry now")
	require.Contains(t, page.query, "type=tcc")
	require.Equal(t, http.StatusBadRequest, v.post("/transactions/"+stuck+"/stop").status, "not confirmed")
	require.Equal(t, http.StatusConflict, v.post("/transactions/"+first+"/stop", "understood", "on").status)
	require.Equal(t, http.StatusConflict, v.post("/transactions/"+first+"/retry").status)
	require.Equal(t, http.StatusNotFound, v.get("/transactions/none").status)
}

func TestTimelineShowsWithoutAttemptsOrTheAPI(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	order := w.order(w.newSale(batch.Saga), "li")
	target, err := url.Parse(strings.TrimSuffix(w.DTM.URL, "/api/dtmsvr"))
	require.NoError(t, err)
	unmodified := http.NewServeMux()
	unmodified.Handle("/api/", httputil.NewSingleHostReverseProxy(target))
	unmodified.Handle("/api/dtmsvr/failures", http.NotFoundHandler())
	dtm := dtmapi.Client{URL: listen(t, unmodified) + "/api/dtmsvr", Token: w.DTM.Token}
	v := loggedIn(t, ownConsole(t, secret.Pair{Current: "token"}, listen(t, http.NotFoundHandler()), dtm), "token")

	require.Regexp(t, order.GID+` saga [^a-z]+ m?s unknown`, v.get("/transactions").text)
	page := v.get("/transactions/" + order.GID)
	require.Equal(t, http.StatusOK, page.status)
	for _, want := range []string{"records neither attempts nor errors", "barrier rows cannot be read", "order: action branch 02 succeeded", order.ID} {
		require.Contains(t, page.text, want)
	}
}

func TestEveryStuckTransactionIsOnSomePageAndNoPageIsEmpty(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	var want []string
	for i := range 100 {
		want = append(want, "stuck-"+newID())
		w.tellDTM("prepare", fields{"gid": want[i], "trans_type": "tcc", "timeout_to_fail": 1 << 20, "retry_interval": 1 << 20})
	}
	w.exec(w.DTMDSN, "UPDATE trans_global SET create_time = create_time - INTERVAL 1 MINUTE")
	b := w.browser(w.OperatorToken, "/search")
	// The two pages part within one status, and then just between two.
	for _, aborting := range []int{11, 50} {
		w.exec(w.DTMDSN, "UPDATE trans_global SET status = 'aborting' WHERE gid IN ?", want[:aborting])
		first := b.get(b.get("/transactions").link("Page through them all"))
		second := b.get(first.link("Next page"))
		require.ElementsMatch(t, want, regexp.MustCompile(`stuck-\w+`).FindAllString(first.text+second.text, -1))
		require.Empty(t, second.link("Next page"))
	}
	require.Empty(t, b.get("/transactions?status=aborting").link("Next page"))
}

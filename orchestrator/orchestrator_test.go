package orchestrator

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
	"seckill/stack/stacktest"
)

func TestEveryRouteButHealthNeedsTheToken(t *testing.T) {
	t.Parallel()
	f := open(t)
	for _, path := range []string{"/api/dtmsvr/all", "/api/dtmsvr/failures", "/api/dtmsvr/newGid", "/api/metrics", "/api/ping"} {
		for bearer, want := range map[string]int{"": 401, "wrong": 401, token: 200, "the-old-token": 200} {
			status, _ := f.send(t, http.MethodGet, path, bearer, nil)
			require.Equal(t, want, status, "%s with %q", path, bearer)
		}
	}
	status, _ := f.send(t, http.MethodPost, "/api/dtmsvr/submit", "", saga(newGID(), newBranch(t, 200).url, "a"))
	require.Equal(t, http.StatusUnauthorized, status)
	status, _ = f.send(t, http.MethodGet, "/healthz", "", nil)
	require.Equal(t, http.StatusOK, status)
}

func TestOversizeRequestIsRefused(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	request := saga(gid, newBranch(t, 200).url, "a")
	request["padding"] = strings.Repeat("x", maxRequestBytes)
	status, text := f.send(t, http.MethodPost, "/api/dtmsvr/submit", token, request)
	require.NotEqual(t, http.StatusOK, status)
	require.Contains(t, text, "too large")
	require.Equal(t, dtmapi.Unknown, f.find(t, gid).Status)
}

func TestProcessHostsOneOrchestrator(t *testing.T) {
	t.Parallel()
	open(t)
	_, err := Open(t.Context(), Config{DSN: stacktest.Database(t)})
	require.ErrorContains(t, err, "already opened")
}

func TestLogsHoldNoPayloadHeaderOrToken(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	for _, request := range []fields{
		saga(gid, newBranch(t, http.StatusConflict).url, "private-payload"),
		saga(newGID(), newBranch(t, 200).url, "private-payload"+strings.Repeat("x", 70_000)),
	} {
		request["branch_headers"] = fields{"Credential": "private-header"}
		require.NotEqual(t, http.StatusOK, f.post(t, "submit", request))
	}
	_, err := f.dtm.Query(t.Context(), gid)
	require.NoError(t, err)
	require.NoError(t, f.dtm.ForceStop(t.Context(), gid))
	log := strings.Join(f.log.lines(), "\n")
	require.Contains(t, log, "too long", "DTM's errors do reach the log")
	require.NotContains(t, log, "private-")
	require.NotContains(t, log, token)
}

func TestFailedCallsAreCountedAndSuccessesAreNot(t *testing.T) {
	t.Parallel()
	f, troubled, smooth := open(t), newGID(), newGID()
	service := newBranch(t, http.StatusServiceUnavailable)
	f.post(t, "submit", saga(troubled, service.url, "a"))
	eventually(t, func() bool { return len(service.lines()) >= 2 })
	service.status.Store(http.StatusOK)
	f.await(t, troubled, dtmapi.Succeed)
	require.Equal(t, http.StatusOK, f.post(t, "submit", saga(smooth, newBranch(t, 200).url, "a")))

	failures, recorded, err := f.dtm.Failures(t.Context(), troubled, smooth)
	require.NoError(t, err)
	require.True(t, recorded)
	require.Len(t, failures, 1)
	require.GreaterOrEqual(t, failures[0].Calls, 2)
	require.Less(t, failures[0].Calls, len(service.lines()))
	require.Equal(t, "01 action: 503 Service Unavailable the branch's words",
		failures[0].BranchID+" "+failures[0].Op+": "+failures[0].LastError)
}

func TestSilentBranchTimesOut(t *testing.T) {
	t.Parallel()
	f, gid := open(t), newGID()
	f.post(t, "submit", saga(gid, newWaitingRoom(t, 1000).url, "a"))
	eventually(t, func() bool {
		failures, _, err := f.dtm.Failures(t.Context(), gid)
		require.NoError(t, err)
		return len(failures) == 1 && strings.Contains(failures[0].LastError, "no reply: timed out after 3s")
	})
	require.NoError(t, f.dtm.ForceStop(t.Context(), gid))
}

func TestTopicsTakeEffectAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	f, topic := open(t), newGID()
	first, second := newBranch(t, 200), newBranch(t, 200)
	publish := func(text string) int {
		return f.post(t, "submit", fields{
			"gid": newGID(), "trans_type": "msg", "wait_result": true,
			"steps": []fields{{"action": "topic://" + topic}}, "payloads": []string{text},
		})
	}
	require.NoError(t, f.dtm.Subscribe(t.Context(), topic, dtmapi.Subscriber{URL: first.url}))
	require.NoError(t, f.dtm.Subscribe(t.Context(), topic, dtmapi.Subscriber{URL: second.url, Remark: "mail"}))
	require.Equal(t, http.StatusOK, publish("both"))
	require.NoError(t, f.dtm.Unsubscribe(t.Context(), topic, first.url))
	require.Equal(t, http.StatusOK, publish("one"))
	listed, err := f.dtm.Topics(t.Context())
	require.NoError(t, err)
	require.Contains(t, listed, dtmapi.Topic{Name: topic, Subscribers: []dtmapi.Subscriber{{URL: second.url, Remark: "mail"}}})
	require.NoError(t, f.dtm.DeleteTopic(t.Context(), topic))
	require.NotEqual(t, http.StatusOK, publish("nobody"))
	require.Equal(t, []string{"01-01 action both"}, first.distinct())
	require.Equal(t, []string{"01-02 action both", "01 action one"}, second.distinct())

	// As another instance would create it: in the store, behind this one's back.
	require.NoError(t, f.store.CreateKV("topics", topic, `[{"url":"`+first.url+`"}]`))
	require.Equal(t, http.StatusOK, publish("again"))
}

// Run this one with -race.
func TestMessagesArePublishedWhileTheirTopicChanges(t *testing.T) {
	t.Parallel()
	f, topic, steady := open(t), newGID(), newBranch(t, 200)
	require.NoError(t, f.dtm.Subscribe(t.Context(), topic, dtmapi.Subscriber{URL: steady.url}))
	var changes sync.WaitGroup
	defer changes.Wait()
	changes.Go(func() {
		for range 10 {
			assert.NoError(t, f.dtm.Subscribe(t.Context(), topic, dtmapi.Subscriber{URL: steady.url + "/other"}))
			assert.NoError(t, f.dtm.Unsubscribe(t.Context(), topic, steady.url+"/other"))
		}
	})
	for range 10 {
		require.Equal(t, http.StatusOK, f.post(t, "submit", fields{
			"gid": newGID(), "trans_type": "msg", "wait_result": true,
			"steps": []fields{{"action": "topic://" + topic, "data": "a"}, {"action": steady.url, "data": "b"}},
		}))
	}
	require.Contains(t, steady.lines(), "02 action b")
}

func TestNoCredentialInAURLIsRepeated(t *testing.T) {
	t.Parallel()
	f, refused, broken := open(t), newGID(), newGID()
	guarded := func(url string) string { return strings.Replace(url, "://", "://ann:hush-1@", 1) + "/?key=hush-2" }
	_, refusal := f.send(t, http.MethodPost, "/api/dtmsvr/submit", token, saga(refused, guarded(serve(t, refusing)), "a"))
	hangingUp := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	require.NoError(t, f.dtm.Subscribe(t.Context(), broken, dtmapi.Subscriber{URL: guarded(hangingUp)}))
	_, fault := f.send(t, http.MethodPost, "/api/dtmsvr/submit", token, fields{
		"gid": broken, "trans_type": "msg", "wait_result": true, "steps": []fields{{"action": "topic://" + broken}}, "payloads": []string{"a"},
	})
	require.NoError(t, f.dtm.ForceStop(t.Context(), broken))
	f.await(t, refused, dtmapi.Failed)
	_, failures := f.send(t, http.MethodGet, "/api/dtmsvr/failures?gid="+refused+"&gid="+broken, token, nil)
	for _, text := range []string{refusal, fault, failures, f.find(t, refused).RollbackReason, strings.Join(f.log.lines(), " ")} {
		require.Contains(t, text, "/?xxxxx")
		require.NotContains(t, text, "hush")
	}
}

// BenchmarkSagaOfAFullBatch includes the client, a proxy before the database, and two idle branches.
func BenchmarkSagaOfAFullBatch(b *testing.B) {
	f, service := open(b), newBranch(b, 200)
	payload := strings.Repeat(`{"id":"0123456789abcdefghijklmn","buyer":"buyer-123456","qty":1},`, 900)
	b.ReportAllocs()
	for b.Loop() {
		require.Equal(b, http.StatusOK, f.post(b, "submit", saga(newGID(), service.url, payload, payload)))
	}
}

package faults_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/lab/faults"
	"seckill/stack/rig"
)

// network is a proxy in front of a role that reports each body it gets.
type network struct {
	*faults.Proxy
	url  string
	got  chan string
	seen chan faults.Delivery
}

func newNetwork(t *testing.T, role rig.Role, fault faults.Fault) network {
	t.Helper()
	n := network{Proxy: faults.New(), got: make(chan string, 8), seen: make(chan faults.Delivery, 8)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n.got <- string(body)
		w.WriteHeader(http.StatusConflict)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(n.Close)
	n.url = n.Front(role, server.URL)
	n.SetRule(func(faults.Call) faults.Fault { return fault })
	n.Observe(func(delivery faults.Delivery) { n.seen <- delivery })
	return n
}

func (n network) post(path, body string) (status int) {
	response, err := http.Post(n.url+path, "application/json", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestACallPassesAndIsObserved(t *testing.T) {
	n := newNetwork(t, rig.Stock, faults.Fault{})
	assert.Equal(t, http.StatusConflict, n.post("/branch?gid=g1&op=try", "batch"))
	assert.Equal(t, "batch", <-n.got)
	seen := <-n.seen
	assert.Equal(t, []any{"g1", "try", true, http.StatusConflict}, []any{seen.GID, seen.Op, seen.Branch(), seen.Status})
}

func TestACallToTheOrchestratorHasItsGID(t *testing.T) {
	n := newNetwork(t, rig.Orchestrator, faults.Fault{})
	n.post("/api/dtmsvr/submit", `{"payloads":["{\"gid\":\"no\"}"],"gid":"g2"}`)
	seen := <-n.seen
	assert.Equal(t, []any{"g2", "submit", false}, []any{seen.GID, seen.Op, seen.Branch()})
}

func TestADroppedRequestHasNoEffectAndADroppedReplyHas(t *testing.T) {
	n := newNetwork(t, rig.Stock, faults.Fault{DropRequest: true})
	assert.Zero(t, n.post("/", "first"))
	n.SetRule(func(faults.Call) faults.Fault { return faults.Fault{DropReply: true} })
	assert.Zero(t, n.post("/", "second"))
	assert.Equal(t, "second", <-n.got)
}

func TestARetryOvertakesAHeldRequest(t *testing.T) {
	release := make(chan struct{})
	n := newNetwork(t, rig.Stock, faults.Fault{Hold: release, Overtake: true})
	assert.Zero(t, n.post("/", "held"))
	require.Equal(t, 1, n.Pending())
	n.SetRule(nil)
	n.post("/", "retry")
	close(release)
	assert.Equal(t, []string{"retry", "held"}, []string{<-n.got, <-n.got})
}

func TestRepeatsCarryTheWholeRequest(t *testing.T) {
	n := newNetwork(t, rig.Stock, faults.Fault{Repeats: []time.Duration{0, 10 * time.Millisecond}})
	n.post("/", "again")
	assert.Equal(t, http.StatusConflict, n.Repeat((<-n.seen).Call))
	for range 4 {
		assert.Equal(t, "again", <-n.got)
	}
}

package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestEachActionInDTMIsAnEventWithItsActorAndReason(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	name, token := w.hire(shopapi.Admin)
	v, sale := loggedIn(t, w.ConsoleURL, token), w.newSale(batch.Saga)
	bystander := w.order(sale, "wang")
	gid, purchase := w.stick(sale, "li")
	transaction, subscriber := "/transactions/"+gid, withPassword(listen(t, http.NotFoundHandler()))

	tooLong := v.submit(transaction+"/stop", "understood", "on", "reason", strings.Repeat("x", 501))
	require.Equal(t, http.StatusBadRequest, tooLong.status, "and the transaction can still be retried and stopped")
	v.submit(transaction+"/retry", "reason", "first", "actor", "someone else")
	v.submit("/retry-all", "reason", "second")
	require.NotContains(t, w.succeeds("tx", "retry", gid, "--reason", "third"), "Warning")
	v.submit(transaction+"/stop", "understood", "on", "reason", "fourth")
	topics := v.submit("/topics/subscribe", "topic", "mail", "url", subscriber, "reason", "fifth")
	v.submit(topics.link("Unsubscribe"), "reason", "sixth")
	v.submit(topics.link("Delete topic"), "reason", "seventh")

	retried, stopped := name+" transaction.retry_requested "+gid+" first", name+" transaction.stop_requested "+gid+" fourth"
	events, hidden := v.get("/events"), strings.Replace(subscriber, "user:hidden-password", "xxxxx", 1)
	for _, want := range []string{
		retried, name + " transaction.retry_requested all transactions second", "operator transaction.retry_requested " + gid + " third", stopped,
		name + " topic.subscribe_requested mail " + hidden + " fifth", name + " topic.unsubscribe_requested mail " + hidden + " sixth",
		name + " topic.delete_requested mail seventh",
	} {
		require.Contains(t, events.text, want)
	}
	require.Equal(t, 1, strings.Count(events.text, name+" transaction.stop_requested"))

	w.cut.Delete(sale)
	eventually(t, func() bool { return len(w.audit(sale).Problems) > 0 })
	v.post("/sales/" + sale + "/audit")
	require.Equal(t, "ordered", w.outcome(sale, "li", purchase.ID))
	require.Regexp(t, stopped+".*"+retried+".*sale.created", v.get("/sales/"+sale).text)
	require.Regexp(t, "order.created.*"+stopped+".*"+retried, v.get("/orders/"+purchase.ID).text)
	require.NotContains(t, v.get("/orders/"+bystander.ID).text, "_requested")
}

func TestWithoutTheEventLogStaffAreRefusedAndTheOperatorIsWarned(t *testing.T) {
	t.Parallel()
	w := world{Rig: stacktest.Stack(t, rig.Options{Apart: true}), t: t}
	_, token := w.hire(shopapi.Admin)
	gids := []string{newID(), newID()}
	for _, gid := range gids {
		w.tellDTM("prepare", fields{"gid": gid, "trans_type": "tcc", "timeout_to_fail": 1 << 20})
	}
	// This API still knows its staff, and fails only to write the event.
	api := w.apiExcept(shopapi.RecordDTMAction.Path, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	member := loggedIn(t, ownConsole(t, secret.Pair{Current: w.OperatorToken}, listen(t, api), w.DTM), token)
	first := "/transactions/" + gids[0]
	for _, path := range []string{first + "/retry", first + "/stop", "/retry-all", "/topics/subscribe"} {
		page := member.submit(path, "understood", "on", "topic", "mail", "url", w.ConsoleURL)
		require.Equal(t, http.StatusServiceUnavailable, page.status, path)
		require.Contains(t, page.text, "nothing was done, because the event log cannot record it", path)
	}
	require.Contains(t, member.get(first).text, gids[0]+" prepared")
	require.Contains(t, member.get("/topics").text, "No topics")

	w.Process(rig.Order).Kill()
	require.Regexp(t, "It was done, but the event log did not answer.*"+gids[0]+" stopped", w.visitor().submit(first+"/stop", "understood", "on").text)
	require.Regexp(t, `(?s)Warning: the event log did not take this action.*Stopped\.`, w.succeeds("tx", "stop", gids[1], "--yes"))
}

func TestASubscribersQueryStaysHiddenWhateverItHolds(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	v, topic, server := w.visitor(), newID(), listen(t, http.NotFoundHandler())
	address := server + `/mail?filter={"to": "all"}&token=hidden-token`
	refused := v.submit("/topics/subscribe", "topic", topic, "url", address)
	assert.Contains(t, refused.text, "percent-encoded")

	// DTM takes such a URL from other programs, and the API from any admin.
	require.NoError(t, w.DTM.Subscribe(t.Context(), topic, dtmapi.Subscriber{URL: address + "2"}))
	action := shopapi.DTMAction{Type: orderapi.EventSubscribeRequested, Topic: topic, Subscriber: address}
	_, err := shopapi.RecordDTMAction.Call(t.Context(), w.Operator, shopapi.WithBody[shopapi.DTMAction]{Body: action})
	require.NoError(t, err)
	topics := v.get("/topics")
	for name, page := range map[string]reply{"form": refused, "topics": topics, "events": v.get("/events?type=" + string(action.Type))} {
		assert.NotContains(t, page.html, "hidden-token", name)
	}
}

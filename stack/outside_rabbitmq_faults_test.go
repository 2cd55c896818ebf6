//go:build outside

package stack_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/stack/rig"
)

// stall keeps the transactions of the sales whose ids start with prefix from the order service.
func (b *brokered) stall(prefix string) {
	b.network.SetRule(func(call faults.Call) faults.Fault {
		return faults.Fault{DropRequest: call.Role == rig.Order && call.Branch() && bytes.Contains(call.Body, []byte(`"sale":"`+prefix))}
	})
}

func (b *brokered) awaitHolds(count int) {
	b.t.Helper()
	require.Eventually(b.t, func() bool { return len(b.Stock.Column("SELECT id FROM holds")) == count }, patience, poll)
}

// expectAllAcknowledged stops the consumer, which puts whatever it has not acknowledged back in the queue.
func (b *brokered) expectAllAcknowledged() {
	b.t.Helper()
	saletest.Named(b.t, b.stack, "last", batch.Saga, 1).Order("li", "key")
	require.NoError(b.t, b.api.Stop())
	channel := b.channel()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		state, err := channel.QueueDeclarePassive(b.queue, true, false, false, false, nil)
		require.NoError(c, err)
		assert.Zero(c, state.Consumers)
		assert.LessOrEqual(c, state.Messages, 1, "only the very last can have lost its acknowledgement to the stop")
	}, patience, poll)
}

func messageOutlivesCrashes(t *testing.T, b *brokered) {
	sale := saletest.Named(t, b.stack, "drop", batch.Saga, 5)
	b.stall(sale.ID)
	id := sale.Queue("li")
	b.awaitHolds(1)
	b.awaitLog("delayed, and trying again") // by now the broker has long since confirmed the message
	b.api.Kill()
	b.awaitMessages(b.queue, 1)
	b.broker.Kill()
	require.NoError(t, b.broker.Start(t.Context()))

	message, found, err := b.channel().Get(b.queue, false)
	require.NoError(t, err)
	require.True(t, found)
	assert.Equal(t, amqp.Persistent, message.DeliveryMode)
	assert.Contains(t, b.Stock.Column("SELECT gid FROM holds"), message.MessageId)
	require.NoError(t, message.Reject(true))

	b.network.SetRule(nil)
	require.NoError(t, b.api.Start(t.Context()))
	b.awaitLog("delivered a batch again")
	assert.Equal(t, []string{id}, b.Agree(sale.ID, 1))
	b.expectAllAcknowledged()
}

func unreadableMessages(t *testing.T, b *brokered) {
	junk := []string{"", "\xff not JSON", "{}", "[1]", `{"shard":99,"gid":"g"}`, `{"shard":-1,"gid":"g"}`, `{"shard":0,"gid":"g\n"}`, strings.Repeat("[", 1<<20)}
	b.publish(junk...)
	b.awaitMessages(b.queue+".dead", len(junk))
	assert.Contains(t, get(t, b.api.MetricsURL, 200), fmt.Sprintln("seckill_dead_letters_total", len(junk)))
	b.expectAllAcknowledged()
}

func staleMessages(t *testing.T, b *brokered) {
	for _, mode := range saletest.Modes {
		sale := saletest.Named(t, b.stack, string(mode), mode, 5)
		b.stall(sale.ID)
		id := sale.Queue("li")
		var gids []string
		require.Eventually(t, func() bool {
			gids = b.Stock.Column("SELECT gid FROM holds WHERE sale_id = ?", sale.ID)
			return len(gids) == 1
		}, patience, poll)
		root, _, _ := strings.Cut(gids[0], ".")
		forged := fmt.Sprintf(`[{"terms":{"sale":%q,"mode":%q,"limit":1},"purchases":[{"id":"free","buyer":"wu","qty":1}]}]`, sale.ID, mode)
		var copies []string
		for shard := range 16 {
			for _, gid := range []string{root, "never-sealed"} {
				copies = append(copies, fmt.Sprintf(`{"shard":%d,"gid":%q,"fresh":true,"batch":%s}`, shard, gid, forged))
			}
		}
		b.publish(copies...)
		b.network.SetRule(nil)
		b.Agree(sale.ID, 1)
		b.publish(copies...)
		assert.Equal(t, []string{id}, b.Agree(sale.ID, 1))
	}
	b.expectAllAcknowledged()
	assert.Len(t, b.Orders.Column("SELECT id FROM orders WHERE sale_id <> 'last'"), len(saletest.Modes))
}

func stalledBatches(t *testing.T, b *brokered) {
	const stalled = 6 // more than there are lanes
	b.stall("stalled")
	for n := range stalled {
		saletest.Named(t, b.stack, fmt.Sprint("stalled-", n), batch.Saga, 1).Queue("li")
	}
	b.awaitHolds(stalled)
	saletest.Named(t, b.stack, "other", batch.Saga, 1).Order("li", "key")
	b.network.SetRule(nil)
	for n := range stalled {
		b.Agree(fmt.Sprint("stalled-", n), 1)
	}
}

func brokerOutages(t *testing.T, b *brokered) {
	sale := saletest.Named(t, b.stack, "drop", batch.TCC, 5)
	_, err := b.channel().QueueDelete(b.queue, false, false, false)
	require.NoError(t, err)
	sale.Queue("li")
	b.Agree(sale.ID, 1)

	for n, outage := range []struct{ begin, end func() }{
		{b.broker.Freeze, b.broker.Thaw},
		{b.broker.Kill, func() { require.NoError(t, b.broker.Start(t.Context())) }},
	} {
		delays := strings.Count(b.log(), "a batch is delayed")
		outage.begin()
		sale.Queue(fmt.Sprint("buyer-", n))
		require.Eventually(t, func() bool { return strings.Count(b.log(), "a batch is delayed") > delays }, patience, poll)
		b.Agree(sale.ID, 1+n)
		outage.end()
		b.Agree(sale.ID, 2+n)
	}
}

//go:build outside

package stack_test

import (
	"os"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/lab/faults"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

// TestOutsideRabbitMQ shares one broker, which is slow to start. Each part has its own stack and so its own queues.
func TestOutsideRabbitMQ(t *testing.T) {
	broker, err := servers.StartRabbitMQ(t.Context(), servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	defer broker.Close()
	viaBroker := map[string]string{"SECKILL_RABBITMQ_URL": broker.URL}

	t.Run("TheSale", func(t *testing.T) {
		sellOut(t, stacktest.Stack(t, rig.Options{Instances: map[rig.Role]int{rig.API: 2}, Settings: viaBroker}))
	})
	t.Run("TheSaleHalfwayThroughARollingChange", func(t *testing.T) {
		stack := stacktest.Stack(t, rig.Options{Instances: map[rig.Role]int{rig.API: 2}})
		changed := stack.Process(rig.API)
		require.NoError(t, changed.Stop())
		changed.Set("SECKILL_RABBITMQ_URL", broker.URL)
		require.NoError(t, changed.Start(t.Context()))
		sellOut(t, stack)
	})
	t.Run("StartUpNamesAWrongURLWithoutQuotingIt", func(t *testing.T) { wrongBrokerURLs(t, broker) })
	for name, test := range map[string]func(*testing.T, *brokered){
		"AMessageOutlivesItsConsumerAndTheBroker": messageOutlivesCrashes,
		"AMessageThatNamesNoBatchIsSetAside":      unreadableMessages,
		"AStaleOrForgedMessageChangesNothing":     staleMessages,
		"StalledBatchesHoldUpNoOtherSale":         stalledBatches,
		"ALostQueueOrAFrozenBrokerIsOnlyADelay":   brokerOutages,
	} {
		t.Run(name, func(t *testing.T) {
			b := startBrokered(t, broker)
			test(t, b)
			uri, err := amqp.ParseURI(broker.URL)
			require.NoError(t, err)
			assert.NotContains(t, b.log(), uri.Password)
		})
	}
}

// brokered is a stack whose batches go through RabbitMQ.
type brokered struct {
	books.Books
	t       *testing.T
	stack   *rig.Rig
	api     *rig.Instance
	broker  *servers.RabbitMQ
	network *faults.Proxy
	queue   string
}

func startBrokered(t *testing.T, broker *servers.RabbitMQ) *brokered {
	t.Helper()
	stack, network := saletest.Faulty(t, rig.Options{Settings: map[string]string{"SECKILL_RABBITMQ_URL": broker.URL}})
	b := &brokered{
		t: t, stack: stack, Books: books.Open(t, stack.StockDSN, stack.OrderDSN),
		api: stack.Process(rig.API), broker: broker, network: network, queue: stack.RedisPrefix + ".batches",
	}
	b.awaitLog("as=consumer")
	return b
}

func (b *brokered) log() string {
	text, _ := os.ReadFile(b.api.Log)
	return string(text)
}

func (b *brokered) awaitLog(part string) {
	b.t.Helper()
	require.Eventually(b.t, func() bool { return strings.Contains(b.log(), part) }, patience, poll, part)
}

// channel is the test's own line to the broker.
func (b *brokered) channel() *amqp.Channel {
	b.t.Helper()
	connection, err := amqp.Dial(b.broker.URL)
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = connection.Close() })
	channel, err := connection.Channel()
	require.NoError(b.t, err)
	return channel
}

func (b *brokered) publish(bodies ...string) {
	b.t.Helper()
	channel := b.channel()
	require.NoError(b.t, channel.Confirm(false))
	for _, body := range bodies {
		confirmation, err := channel.PublishWithDeferredConfirm("", b.queue, false, false, amqp.Publishing{Body: []byte(body)})
		require.NoError(b.t, err)
		require.True(b.t, confirmation.Wait())
	}
}

// awaitMessages waits until that many wait in a queue. Those that a consumer has are not counted.
func (b *brokered) awaitMessages(queue string, count int) {
	b.t.Helper()
	channel := b.channel()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		state, err := channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		require.NoError(c, err)
		assert.Equal(c, count, state.Messages)
	}, patience, poll)
}

func wrongBrokerURLs(t *testing.T, broker *servers.RabbitMQ) {
	stack := stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.API, rig.Console}})
	nobody, err := statefile.NewPort()
	require.NoError(t, err)
	_, host, _ := strings.Cut(broker.URL, "@")
	for url, says := range map[string]string{
		"amqp://seckill:hunter2@" + host:                       "refuses this user or password",
		"amqp://guest:guest@" + host:                           "refuses this user or password",
		broker.URL + "missing":                                 "no such virtual host",
		"amqp://seckill:hunter2@" + statefile.Loopback(nobody): "does not answer",
		"amqp://seckill:hunter2%zz@" + host:                    "not a URL of the form",
		"amqp://localhost:1/hunter2@" + host:                   "not a URL of the form",
		"seckill:hunter2@" + host:                              "not a URL of the form",
	} {
		output := refused(t, append(stack.Env(), "SECKILL_RABBITMQ_URL="+url), "--role=api", "--port=0", "--connect-wait=0s")
		assert.Contains(t, output, "SECKILL_RABBITMQ_URL")
		assert.Contains(t, output, says)
		assert.NotContains(t, output, "hunter2")
	}
}

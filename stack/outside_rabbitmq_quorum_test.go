//go:build outside

package stack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
)

func TestOutsideRabbitMQ4CountsWhatAQuorumQueueDeliversTooOften(t *testing.T) {
	broker, err := servers.StartRabbitMQ(t.Context(), servers.Options{
		Dir: t.TempDir(), RabbitMQProgram: tool(t, "rabbitmq-4/bin/rabbitmq-server"), Args: []string{"default_queue_type = quorum"},
	})
	require.NoError(t, err)
	defer broker.Close()
	b := startBrokered(t, broker)
	sellOut(t, b.stack)
	require.NoError(t, b.api.Stop())
	_, err = b.channel().QueuePurge(b.queue, false)
	require.NoError(t, err)

	// The broker sets the first ticket aside by itself, while no API runs. The second is left for the API.
	for _, deliveries := range []int{21, 15} {
		b.publish(`{"shard":0,"gid":"worn"}`)
		for range deliveries {
			b.awaitMessages(b.queue, 1)
			channel := b.channel()
			_, found, err := channel.Get(b.queue, false)
			require.NoError(t, err)
			require.True(t, found)
			require.NoError(t, channel.Close())
		}
		b.awaitMessages(b.queue+".dead", 1)
	}
	require.NoError(t, b.api.Start(t.Context()))
	require.Eventually(t, func() bool {
		metrics := get(t, b.api.MetricsURL, http.StatusOK)
		return strings.Contains(metrics, "seckill_dead_letters_total 1\n") && strings.Contains(metrics, "seckill_dead_letter_queue_depth 2\n")
	}, patience, poll)
}

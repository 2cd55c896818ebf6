package rabbit

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/internal/jsonx"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/internal/settle"
)

const (
	// The lanes decide how many batches are in flight. This is more than they leave open in an
	// outage, so that stalled batches cannot keep a later one in the broker.
	prefetch = 4096
	// A ticket is some 60 bytes.
	maxMessageBytes = 1024
	// From RabbitMQ 4 on, a quorum queue silently sets a message aside after 20 deliveries. We do so first, and say so.
	maxDeliveries      = 10
	deadLetterInterval = 5 * time.Second
)

// consumeAll redeems each delivery on a goroutine of its own. When the channel ends so does their
// work, since the broker will hand the same tickets out again.
func (t *Transport) consumeAll(ctx context.Context, channel *amqp.Channel) error {
	const autoAck, exclusive, noLocal, noWait, global = false, false, false, false, false
	if err := channel.Qos(prefetch, 0, global); err != nil {
		return err
	}
	deliveries, err := channel.Consume(t.queue, "", autoAck, exclusive, noLocal, noWait, nil)
	if err != nil {
		return err
	}
	var working sync.WaitGroup
	defer working.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ticker := time.NewTicker(deadLetterInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			dead, err := t.declareDead(channel)
			if err != nil {
				return err
			}
			metrics.DeadLetterDepth.Set(float64(dead.Messages))
		case delivery, open := <-deliveries:
			if !open {
				return errors.New("the broker has gone, or the queue was deleted")
			}
			working.Go(func() { t.consume(ctx, delivery) })
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// consume acknowledges only after the outcome. An answer that does not reach the broker means one more delivery.
func (t *Transport) consume(ctx context.Context, delivery amqp.Delivery) {
	const multiple = false
	var ticket settle.Ticket
	if len(delivery.Body) > maxMessageBytes || jsonx.Unmarshal(delivery.Body, &ticket) != nil || !ticket.Valid() {
		t.setAside(delivery, "it names no batch")
		return
	}
	if earlier, _ := delivery.Headers["x-delivery-count"].(int64); earlier >= maxDeliveries {
		t.setAside(delivery, "it was delivered too often; its batch gets a new ticket")
		return
	}
	if delivery.Redelivered {
		slog.Info("RabbitMQ delivered a batch again", "gid", ticket.GID)
		ticket.Fresh = false
	}
	if t.config.Redeem(ctx, ticket) == nil {
		_ = delivery.Ack(multiple)
	}
}

func (t *Transport) setAside(delivery amqp.Delivery, because string) {
	const requeue = false
	slog.Warn("a message goes to the dead-letter queue", "because", because, "queue", t.dead, "bytes", len(delivery.Body))
	metrics.DeadLetters.Inc()
	_ = delivery.Reject(requeue)
}

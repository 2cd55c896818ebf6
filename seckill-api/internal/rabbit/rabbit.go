// Package rabbit carries sealed batches through RabbitMQ, from the lane that seals one to a settler
// in any process. A batch stays in Redis until it is finished and is sent again if nobody claims it,
// so even a broker that loses everything causes only a delay.
package rabbit

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/internal/loop"
	"seckill/seckill-api/internal/settle"
	"seckill/seckill-api/rabbitconn"
)

const (
	// timeout bounds a confirm and a close.
	timeout = 3 * time.Second
	// The oldest dead letters make room for new ones.
	maxDeadLetters = 10_000
)

// Config says where the broker is, and who takes what it delivers.
type Config struct {
	URL string
	// Prefix starts the queues' names. It is the Redis prefix, since a ticket is good only where its batch is stored.
	Prefix string
	// Redeem returns nil once a ticket's batch has its outcome.
	Redeem func(context.Context, settle.Ticket) error
}

// Transport publishes and consumes tickets. Each has its own connection, because a broker that
// is short of memory or disk stops reading from publishers, and must still hear acknowledgements.
type Transport struct {
	config      Config
	queue, dead string
	outgoing    chan outgoing
}

// New returns a transport. It connects in Run.
func New(config Config) *Transport {
	return &Transport{config: config, queue: config.Prefix + ".batches", dead: config.Prefix + ".batches.dead", outgoing: make(chan outgoing)}
}

// Run keeps both connections up until ctx ends.
func (t *Transport) Run(ctx context.Context) {
	var running sync.WaitGroup
	for name, work := range map[string]func(context.Context, *amqp.Channel) error{"publisher": t.publishAll, "consumer": t.consumeAll} {
		running.Go(func() {
			_ = loop.Retry(ctx, slog.With("work", "RabbitMQ "+name), func() error { return t.connected(ctx, name, work) }) // until ctx ends
		})
	}
	running.Wait()
}

// connected runs work on a new connection, and returns why that came to an end. It returns nil only if ctx has ended.
func (t *Transport) connected(ctx context.Context, name string, work func(context.Context, *amqp.Channel) error) error {
	connection, err := rabbitconn.Open(t.config.URL, name)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	defer func() { _ = connection.CloseDeadline(time.Now().Add(timeout)) }()
	channel, err := connection.Channel()
	if err != nil {
		return err
	}
	if err := t.declare(channel); err != nil {
		return fmt.Errorf("declare %s: %w", t.queue, err)
	}
	slog.Info("connected to RabbitMQ", "as", name, "queue", t.queue)
	err = work(ctx, channel)
	if ctx.Err() != nil {
		return nil
	}
	slog.Warn("the connection to RabbitMQ has ended", "as", name, "error", err)
	return err
}

const durable, autoDelete, exclusive, noWait = true, false, false, false

// declare makes both queues durable. Their type is the virtual host's default, so a cluster can have quorum queues.
func (t *Transport) declare(channel *amqp.Channel) error {
	if _, err := t.declareDead(channel); err != nil {
		return err
	}
	_, err := channel.QueueDeclare(t.queue, durable, autoDelete, exclusive, noWait,
		amqp.Table{"x-dead-letter-exchange": amqp.DefaultExchange, "x-dead-letter-routing-key": t.dead})
	return err
}

func (t *Transport) declareDead(channel *amqp.Channel) (amqp.Queue, error) {
	return channel.QueueDeclare(t.dead, durable, autoDelete, exclusive, noWait, amqp.Table{amqp.QueueMaxLenArg: maxDeadLetters})
}

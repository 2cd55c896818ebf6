package rabbit

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/internal/jsonx"
	"seckill/seckill-api/internal/settle"
)

var (
	errNoConnection = errors.New("there is no connection to RabbitMQ")
	errUnconfirmed  = errors.New("RabbitMQ did not confirm the message")
)

// outgoing is a ticket on its way to the publisher's connection. sent gets nil if it could not be written.
type outgoing struct {
	ticket settle.Ticket
	sent   chan *amqp.DeferredConfirmation
}

// Publish returns once the broker has taken responsibility for the ticket.
func (t *Transport) Publish(ctx context.Context, ticket settle.Ticket) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	message := outgoing{ticket: ticket, sent: make(chan *amqp.DeferredConfirmation, 1)}
	select {
	case t.outgoing <- message:
	case <-ctx.Done():
		return errNoConnection
	}
	select {
	case confirmation := <-message.sent:
		if confirmation != nil {
			if confirmed, _ := confirmation.WaitContext(ctx); confirmed {
				return nil
			}
		}
	case <-ctx.Done():
	}
	return errUnconfirmed
}

// publishAll writes tickets without waiting for their confirms, so that the lanes share the broker's syncs.
func (t *Transport) publishAll(ctx context.Context, channel *amqp.Channel) error {
	const mandatory, immediate, noWait = false, false, false
	closed := channel.NotifyClose(make(chan *amqp.Error, 1))
	if err := channel.Confirm(noWait); err != nil {
		return err
	}
	for {
		select {
		case message := <-t.outgoing:
			confirmation, err := channel.PublishWithDeferredConfirm(amqp.DefaultExchange, t.queue, mandatory, immediate, amqp.Publishing{
				DeliveryMode: amqp.Persistent, ContentType: "application/json", MessageId: message.ticket.GID, Body: jsonx.Marshal(message.ticket),
			})
			message.sent <- confirmation
			if err != nil {
				return fmt.Errorf("publish: %w", err)
			}
		case why := <-closed:
			return fmt.Errorf("closed: %v", why) //nolint:errorlint // it may be a nil pointer
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

package experiments

import (
	"path/filepath"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/lab/stage"
	"seckill/seckill-api/rabbitconn"
	"seckill/stack/rig"
	"seckill/stack/servers"
)

var rabbitMQKilled = Experiment{
	Name:  "rabbitmq-killed",
	Title: "RabbitMQ and its consumer are killed halfway",
	Prediction: `Ann's batch travels through RabbitMQ. Its consumer dies before it has acknowledged the message, so
		the broker takes the message back. Then the broker dies, and finds the message on its disk. The next
		consumer gets it again and asks DTM how far the transaction got, so Ann has one order. A message that
		it cannot read is set aside.`,
	Stack: rig.Options{Apart: true},
	Needs: func() error {
		_, err := servers.FindRabbitMQ()
		return err
	},
	Story: func(s *stage.Stage) {
		s.Act("kill -9 of the consumer, and then of the broker")
		server, err := servers.StartRabbitMQ(s.Context(), servers.Options{Dir: filepath.Join(s.Rig.Dir, "rabbitmq")})
		if !s.Check(err) {
			return
		}
		s.Defer(server.Close)
		broker, queue := brokerOnStage{s, server}, s.Rig.RedisPrefix+".batches"
		s.Rig.Process(rig.API).Set("SECKILL_RABBITMQ_URL", server.URL)
		s.Kill(rig.API)
		s.Restart(rig.API)
		s.Sell(3)
		s.Begin()

		orderCall := s.Trap(stage.Do(rig.Order))
		ann := s.Buy("ann")
		orderCall.Await()
		s.Kill(rig.API)
		orderCall.Release()
		s.Until("the broker to take the message back", func() bool { return broker.waiting(queue) > 0 })
		s.Note("The message was never acknowledged, so it is back in the queue.")
		s.Note("A stranger publishes a message that is not JSON.")
		broker.publish(queue, "hello")
		s.Note("kill -9 of RabbitMQ. It takes some seconds to start again.")
		server.Kill()
		s.Check(server.Start(s.Context()))
		survivors := broker.waiting(queue)
		s.Rows("Now")

		s.Restart(rig.API)
		outcome := ann.Outcome()
		s.Until("the stranger's message to be set aside", func() bool { return broker.waiting(queue+".dead") > 0 })
		books := s.End()
		s.ExpectUnits(books, 1, 1)
		s.Expect("ann is told", outcome, "ordered")
		s.Expect("both messages outlived the broker", survivors >= 2, true) // on a slow machine, a batch is sent twice
		s.Expect("messages in the dead-letter queue", broker.waiting(queue+".dead"), 1)
	},
}

// brokerOnStage reaches RabbitMQ behind the API's back.
type brokerOnStage struct {
	stage  *stage.Stage
	server *servers.RabbitMQ
}

func (b brokerOnStage) use(work func(*amqp.Channel) error) {
	connection, err := rabbitconn.Open(b.server.URL, "lab")
	if !b.stage.Check(err) {
		return
	}
	defer connection.Close()
	if channel, err := connection.Channel(); b.stage.Check(err) {
		b.stage.Check(work(channel))
	}
}

// waiting counts the messages in a queue that no consumer has.
func (b brokerOnStage) waiting(queue string) (count int) {
	b.use(func(channel *amqp.Channel) error {
		state, err := channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		count = state.Messages
		return err
	})
	return count
}

// publish returns once the broker has confirmed that the message is on its disk.
func (b brokerOnStage) publish(queue, body string) {
	b.use(func(channel *amqp.Channel) error {
		if err := channel.Confirm(false); err != nil {
			return err
		}
		confirmation, err := channel.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: []byte(body)})
		if err == nil {
			_, err = confirmation.WaitContext(b.stage.Context())
		}
		return err
	})
}

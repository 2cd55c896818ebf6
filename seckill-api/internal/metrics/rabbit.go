package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// DeadLetters stays at zero without RabbitMQ.
var DeadLetters = promauto.NewCounter(prometheus.CounterOpts{
	Name: "seckill_dead_letters_total", Help: "Messages from RabbitMQ that named no batch, and went to the dead-letter queue.",
})

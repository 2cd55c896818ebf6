package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// These stay at zero without RabbitMQ.
var (
	DeadLetters = promauto.NewCounter(prometheus.CounterOpts{
		Name: "seckill_dead_letters_total", Help: "Messages that this process sent to RabbitMQ's dead-letter queue.",
	})
	DeadLetterDepth = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "seckill_dead_letter_queue_depth", Help: "Messages in RabbitMQ's dead-letter queue, whoever put them there.",
	})
)

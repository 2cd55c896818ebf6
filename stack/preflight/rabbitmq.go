package preflight

import (
	"crypto/tls"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/seckill-api/rabbitconn"
)

func checkRabbitMQ(url string) error {
	connection, err := rabbitconn.Open(url, "start-up check")
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	refusal, refused := errors.AsType[*amqp.Error](err)
	switch {
	case err == nil:
		_ = connection.Close()
		return nil
	case errors.Is(err, amqp.ErrVhost) || refused && refusal.Code == amqp.NotAllowed:
		return errors.New("RabbitMQ has no such virtual host, or this user may not use it")
	case refused && refusal.Code == amqp.AccessRefused:
		return errors.New("RabbitMQ refuses this user or password")
	case errors.Is(err, rabbitconn.ErrURL) || untrusted:
		return err
	}
	return noAnswer{err}
}

// Package rabbitconn connects to RabbitMQ, in one way for the API and for the check at start-up.
package rabbitconn

import (
	"errors"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	loginTimeout = 3 * time.Second
	// A broker that has stopped answering is given up after a few of these.
	heartbeat = 2 * time.Second
)

// ErrURL stands in for the library's error, which repeats the password.
var ErrURL = errors.New("not a URL of the form amqp://user:password@host:5672/vhost; in a password, write any of / ? # % and spaces as %2F %3F %23 %25 %20")

// Open logs in. The broker lists the connection under purpose.
func Open(url, purpose string) (*amqp.Connection, error) {
	url = strings.TrimSpace(url)
	// With "/" in a password, what is before it would pass for the host and port, and show in errors.
	if parsed, err := amqp.ParseURI(url); err != nil || strings.Contains(parsed.Vhost, "@") {
		return nil, ErrURL
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("seckill " + purpose)
	return amqp.DialConfig(url, amqp.Config{Dial: amqp.DefaultDial(loginTimeout), Heartbeat: heartbeat, Properties: properties})
}

package servers

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"seckill/stack/process"
	"seckill/stack/statefile"
)

//go:embed rabbitmq.conf
var rabbitMQConfig string

// Debian's rabbitmq-server on the PATH is a wrapper that runs this one as the system's own broker.
const debianRabbitMQ = "/usr/lib/rabbitmq/bin/rabbitmq-server"

// RabbitMQ is a private broker. It can be killed, frozen and started again; Close ends it for good.
type RabbitMQ struct {
	*process.Process
	// URL is in the form amqp://user:password@host:port/.
	URL string
	// epmd is Erlang's port mapper. Left to itself, the broker starts one that outlives it and listens everywhere.
	epmd *process.Process
}

// FindRabbitMQ returns the path of the broker's program, or an error that says what to install.
func FindRabbitMQ() (string, error) {
	if _, err := os.Stat(debianRabbitMQ); err == nil {
		return debianRabbitMQ, nil
	}
	return process.Find("rabbitmq-server", "rabbitmq-server")
}

// StartRabbitMQ starts a broker in options.Dir and waits until it accepts a login.
func StartRabbitMQ(ctx context.Context, options Options) (*RabbitMQ, error) {
	program, err := FindRabbitMQ()
	if options.RabbitMQProgram != "" {
		program = options.RabbitMQProgram
	} else if err != nil {
		return nil, err
	}
	home, err := openHome(options)
	if err != nil {
		return nil, err
	}
	config := fmt.Sprintf(rabbitMQConfig, home.port, home.password) + strings.Join(options.Args, "\n") + "\n"
	if err := statefile.Write(home.file("rabbitmq.conf"), config); err != nil {
		return nil, err
	}
	distributionPort, err := statefile.NewPort()
	if err != nil {
		return nil, err
	}
	epmd, err := startEPMD(ctx, home)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "amqp", User: url.UserPassword("seckill", home.password), Host: statefile.Loopback(home.port), Path: "/"}
	server := &RabbitMQ{URL: address.String(), epmd: epmd}
	server.Process = &process.Process{
		Name: "RabbitMQ", Path: program, Dir: home.dir, Log: home.file("log"), Supervised: true, Ready: server.login,
		Env: append(rabbitMQEnvironment(program, home, distributionPort), epmd.Env...),
	}
	if err := server.Start(ctx); err != nil {
		server.Close()
		return nil, err
	}
	return server, nil
}

// Close kills the broker and its port mapper.
func (r *RabbitMQ) Close() {
	r.Kill()
	r.epmd.Kill()
}

func (r *RabbitMQ) login(context.Context) error {
	connection, err := amqp.Dial(r.URL)
	if err != nil {
		return err
	}
	return connection.Close()
}

// rabbitMQEnvironment keeps the broker from every file and port of one that the system may run.
func rabbitMQEnvironment(program string, home home, distributionPort int) []string {
	return []string{
		"PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH"), // its own Erlang may be beside it
		"HOME=" + home.dir, "LANG=C.UTF-8",
		"RABBITMQ_NODENAME=seckill@localhost",
		"RABBITMQ_DIST_PORT=" + strconv.Itoa(distributionPort),
		"RABBITMQ_CONFIG_FILE=" + home.file("rabbitmq.conf"),
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + home.file("advanced.config"),
		"RABBITMQ_CONF_ENV_FILE=" + home.file("rabbitmq-env.conf"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + home.file("enabled_plugins"),
		"RABBITMQ_MNESIA_BASE=" + home.file("data"),
		"RABBITMQ_LOG_BASE=" + home.dir,
		// With this the script becomes the broker instead of its parent, so our signals reach the broker.
		"RABBITMQ_ALLOW_INPUT=1",
		// Idle schedulers would otherwise spin, on cores that the databases need.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
		"ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
	}
}

func startEPMD(ctx context.Context, home home) (*process.Process, error) {
	program, err := process.Find("rabbitmq-server", "epmd")
	if err != nil {
		return nil, err
	}
	port, err := statefile.NewPort()
	if err != nil {
		return nil, err
	}
	epmd := &process.Process{
		Name: "epmd", Path: program, Dir: home.dir, Log: home.file("log"), Supervised: true,
		Env: []string{"ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + strconv.Itoa(port)},
		Ready: func(ctx context.Context) error {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", statefile.Loopback(port))
			if err != nil {
				return err
			}
			return connection.Close()
		},
	}
	return epmd, epmd.Start(ctx)
}

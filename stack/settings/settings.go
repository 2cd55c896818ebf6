// Package settings declares what `seckill serve` can be told, by flag or by variable, and which roles need what.
package settings

import (
	"log/slog"
	"time"
)

// Role is a part of the system that can run in a process of its own.
type Role string

// The roles.
const (
	Stock        Role = "stock"
	Order        Role = "order"
	Orchestrator Role = "orchestrator"
	API          Role = "api"
	Console      Role = "console"
)

// Roles lists every role after those that it calls. They start in this order, and drain in the reverse.
var Roles = []Role{Stock, Order, Orchestrator, API, Console}

// Settings is read by kong. Two tags are our own: roles names the roles that read a setting
// (all, without it), and needed marks one that those roles cannot start without.
type Settings struct {
	Role []Role `env:"SECKILL_ROLE" enum:"api,stock,order,orchestrator,console" help:"Run only this role: api, stock, order, orchestrator or console. May be repeated."`
	Dir  string `env:"SECKILL_DIR" default:".seckill" help:"Data directory of local mode."`

	Listening `embed:"" group:"Listening"`
	Addresses `embed:"" group:"Addresses (with none, local mode runs private servers)"`
	Secrets   `embed:"" group:"Secrets (local mode generates them; prefer variables, since other users can see flags)"`
	Sales     `embed:"" group:"Sales"`
	Running   `embed:"" group:"Running"`
}

// Listening says where each role listens.
type Listening struct {
	Host         string `env:"SECKILL_HOST" default:"127.0.0.1" help:"Interface of the API and the console."`
	Port         uint16 `env:"SECKILL_PORT" default:"8080" help:"Port of the API; 0 picks a free one."`
	ConsolePort  uint16 `env:"SECKILL_CONSOLE_PORT" placeholder:"PORT" help:"Port of the console; by default a free one."`
	InternalHost string `env:"SECKILL_INTERNAL_HOST" default:"127.0.0.1" help:"Interface of the stock, order and orchestrator roles."`
	StockPort    uint16 `env:"SECKILL_STOCK_PORT" placeholder:"PORT" help:"Port of the stock role; by default one that is kept in --dir."`
	OrderPort    uint16 `env:"SECKILL_ORDER_PORT" placeholder:"PORT" help:"Port of the order role; by default one that is kept in --dir."`
	DTMPort      uint16 `env:"SECKILL_DTM_PORT" placeholder:"PORT" help:"Port of the orchestrator; by default one that is kept in --dir."`
	MetricsHost  string `env:"SECKILL_METRICS_HOST" default:"127.0.0.1" help:"Interface of /metrics. /debug/pprof is served only if this is loopback."`
	MetricsPort  uint16 `env:"SECKILL_METRICS_PORT" placeholder:"PORT" help:"Port of /metrics; by default a free one."`

	MaxConnections int `env:"SECKILL_MAX_CONNECTIONS" roles:"api" default:"50000" help:"Most connections to the API; the limit on open files may allow fewer."`
}

// Addresses says where the servers and the other roles are.
type Addresses struct {
	RedisURL string `env:"SECKILL_REDIS_URL" roles:"api" needed:"" placeholder:"URL" help:"Redis, as redis://:password@host:6379/0."`
	StockDSN string `env:"SECKILL_STOCK_DSN" roles:"stock" needed:"" placeholder:"DSN" help:"Stock database, as user:password@tcp(host:3306)/name."`
	OrderDSN string `env:"SECKILL_ORDER_DSN" roles:"order" needed:"" placeholder:"DSN" help:"Order database."`
	DTMDSN   string `name:"dtm-dsn" env:"SECKILL_DTM_DSN" roles:"orchestrator" needed:"" placeholder:"DSN" help:"Database of DTM's store."`
	StockURL string `env:"SECKILL_STOCK_URL" roles:"api" needed:"" placeholder:"URL" help:"Stock role, as both the API and DTM reach it."`
	OrderURL string `env:"SECKILL_ORDER_URL" roles:"api" needed:"" placeholder:"URL" help:"Order role, as both the API and DTM reach it."`
	DTMURL   string `name:"dtm-url" env:"SECKILL_DTM_URL" roles:"api,console" needed:"" placeholder:"URL" help:"Orchestrator or any DTM server, ending in /api/dtmsvr."`
	URL      string `env:"SECKILL_URL" roles:"console" needed:"" placeholder:"URL" help:"API, for a console that runs apart from it."`
}

// Secrets holds each credential beside the value that is also accepted during a rotation.
type Secrets struct {
	JWTSecret             string `env:"SECKILL_JWT_SECRET" roles:"api" help:"Key of buyers' HS256 tokens; needed unless --jwks-url is set."`
	JWTSecretPrevious     string `env:"SECKILL_JWT_SECRET_PREVIOUS" roles:"api" help:"Also accepted, during a rotation."`
	OperatorToken         string `env:"SECKILL_OPERATOR_TOKEN" roles:"api,console" needed:"" help:"Opens /v1/admin and the console."`
	OperatorTokenPrevious string `env:"SECKILL_OPERATOR_TOKEN_PREVIOUS" roles:"api,console" help:"Also accepted, during a rotation."`
	PaymentToken          string `env:"SECKILL_PAYMENT_TOKEN" roles:"api" needed:"" help:"May only read an order and report a payment."`
	PaymentTokenPrevious  string `env:"SECKILL_PAYMENT_TOKEN_PREVIOUS" roles:"api" help:"Also accepted, during a rotation."`
	DTMToken              string `env:"SECKILL_DTM_TOKEN" roles:"api,console,orchestrator" needed:"" help:"Opens the orchestrator."`
	DTMTokenPrevious      string `env:"SECKILL_DTM_TOKEN_PREVIOUS" roles:"orchestrator" help:"Also accepted, during a rotation."`
	StockToken            string `env:"SECKILL_STOCK_TOKEN" roles:"api,stock" needed:"" help:"Opens the stock role."`
	StockTokenPrevious    string `env:"SECKILL_STOCK_TOKEN_PREVIOUS" roles:"stock" help:"Also accepted, during a rotation."`
	OrderToken            string `env:"SECKILL_ORDER_TOKEN" roles:"api,order" needed:"" help:"Opens the order role."`
	OrderTokenPrevious    string `env:"SECKILL_ORDER_TOKEN_PREVIOUS" roles:"order" help:"Also accepted, during a rotation."`
	BranchSecret          string `env:"SECKILL_BRANCH_SECRET" roles:"api,stock,order" needed:"" help:"Signs each transaction's credential for added branches."`
	BranchSecretPrevious  string `env:"SECKILL_BRANCH_SECRET_PREVIOUS" roles:"stock,order" help:"Also accepted, during a rotation."`
}

// Sales tunes how purchases are admitted and settled.
type Sales struct {
	Batch       int           `env:"SECKILL_BATCH" roles:"api" default:"1024" help:"Most purchases in one transaction, from 1 to 1024."`
	Lanes       int           `env:"SECKILL_LANES" roles:"api" default:"0" help:"Transactions that one process runs at once; 0 suits it to --batch."`
	Queue       int           `env:"SECKILL_QUEUE" roles:"api" default:"500000" help:"Most purchases waiting in one shard of the gate."`
	Rate        float64       `env:"SECKILL_RATE" roles:"api" default:"20" help:"Requests a second that one buyer may send; 0 is no limit."`
	Burst       int           `env:"SECKILL_BURST" roles:"api" default:"60" help:"Requests that one buyer may send at once."`
	Retention   time.Duration `env:"SECKILL_RETENTION" roles:"api,orchestrator" default:"168h" help:"How long finished transactions, barrier rows and ended sales' gates are kept."`
	RedisPrefix string        `env:"SECKILL_REDIS_PREFIX" roles:"api" default:"seckill" help:"Start of every Redis key."`
	RabbitMQURL string        `name:"rabbitmq-url" env:"SECKILL_RABBITMQ_URL" roles:"api" placeholder:"URL" help:"Send batches through RabbitMQ, as amqp://user:password@host:5672/."`
	Branch      []string      `env:"SECKILL_BRANCH" sep:";" roles:"api" placeholder:"KEY=URL" help:"A further branch, for purchases whose metadata has KEY. May be repeated."`
	JWKSURL     string        `name:"jwks-url" env:"SECKILL_JWKS_URL" roles:"api" placeholder:"URL" help:"Keys of the shop's identity provider."`
	JWTIssuer   string        `env:"SECKILL_JWT_ISSUER" roles:"api" help:"Issuer that the provider's tokens must name."`
	JWTAudience string        `env:"SECKILL_JWT_AUDIENCE" roles:"api" help:"Audience that the provider's tokens must name."`
	CORSOrigin  []string      `env:"SECKILL_CORS_ORIGIN" roles:"api" placeholder:"ORIGIN" help:"An origin whose pages may call the API. May be repeated."`
}

// Running covers start-up, shutdown and logs.
type Running struct {
	AcceptUnsyncedRedis bool          `env:"SECKILL_ACCEPT_UNSYNCED_REDIS" roles:"api" help:"Use a Redis that does not sync every write, or hides whether it does. Its crash can lose queued purchases."`
	ConnectWait         time.Duration `env:"SECKILL_CONNECT_WAIT" default:"10s" help:"How long start-up waits for a server that does not answer."`
	DrainDelay          time.Duration `env:"SECKILL_DRAIN_DELAY" default:"0s" help:"How long to go on serving after SIGTERM with failing health checks, so that a load balancer can notice."`
	LogLevel            slog.Level    `env:"SECKILL_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	LogFormat           string        `env:"SECKILL_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`
}

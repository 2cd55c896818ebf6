package seckillapi

import (
	"time"

	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

// Config is everything that the API role needs. It holds no database credential.
type Config struct {
	// RedisURL is in go-redis's form.
	RedisURL string
	// RedisPrefix starts every key, so that several systems can share one Redis.
	RedisPrefix string
	// RabbitMQURL, if set, sends batches through that broker between sealing and settling.
	RabbitMQURL string

	// Stock and Orders are also the addresses at which DTM calls the branches.
	Stock        rpc.Client
	Orders       rpc.Client
	DTM          dtmapi.Client
	BranchSecret secret.Pair
	// Branches maps a metadata key to the URL of a further branch. A transaction
	// includes the branch if one of its purchases has that key.
	Branches map[string]string

	// JWTSecret verifies buyers' HS256 tokens, and JWKSURL those of the shop's identity provider.
	JWTSecret     secret.Pair
	JWKSURL       string
	JWTIssuer     string
	JWTAudience   string
	OperatorToken secret.Pair
	PaymentToken  secret.Pair
	CORSOrigins   []string
	// Rate and Burst limit one buyer's requests.
	Rate  float64
	Burst int

	// Batch is the most purchases in one global transaction, from 1 to 1024.
	Batch int
	// Lanes is the number of transactions that one process runs at once; 0 picks one to suit Batch.
	Lanes int
	// Queue is the most purchases that may wait in one shard of the gate.
	Queue int
	// Retention is how long barrier rows and an ended sale's gate are kept.
	Retention time.Duration
}

// lanes is small for large batches, where fewer and fuller transactions cost less,
// and large for small ones, which must hide the time that each waits for its commits.
func (c Config) lanes() int {
	if c.Lanes > 0 {
		return c.Lanes
	}
	return max(4, 32/c.Batch)
}

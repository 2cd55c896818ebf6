// Package gate is everything in Redis. Each sale has a gate there, which admits purchases, and admitted
// purchases wait in a queue for the settler. The databases are the truth: a gate is a copy that can be rebuilt.
// The files in lua/lib describe what is stored.
//
// These words name what can go wrong:
//
//	undecided   a purchase that a rebuild knows only by its hold, so the order database must say how it ended
//	stranded    a purchase that has a record, and is neither in the queue nor in the stock database
//	lost        a purchase that was admitted by a gate which has since been rebuilt without it
//	phantom     units that the gate gave out and the stock database does not have
//	doubted     a gate that admitted what a database refused, and is due for a rebuild
//	orphans     holds of transactions whose batches Redis has lost
//	aside       a batch that waits for an added branch, and makes room for others meanwhile
//	parked      a batch whose transaction an operator has force-stopped
//	crowded     a route with so many open batches that none may be split further
package gate

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/rpc"
)

// Config is what the gates need.
type Config struct {
	Redis redis.UniversalClient
	// Replicated says that Redis can fail over to a replica.
	Replicated bool
	Prefix     string
	Stock      rpc.Client
	// Batch bounds the purchases in a batch, and Queue those that wait in a shard for the same branches.
	Batch, Queue int
	// Retention is how long a gate is kept after its sale has ended, or has last been used.
	Retention time.Duration
}

// Gates is one process's way to the gates of all sales, in four parts.
type Gates struct {
	// Admission serves buyers.
	Admission *Admission
	// Queue serves the settler.
	Queue *Queue
	// Sales reads how gates stand, and carries changes of sales and orders to them.
	Sales *Sales
	// Rebuilder brings gates in line with the stock database.
	Rebuilder *Rebuilder
}

// New puts the parts together.
func New(config Config) Gates {
	store := newStore(config)
	queue := newQueue(store)
	rebuilder := newRebuilder(store, queue)
	sales := newSales(store, rebuilder)
	return Gates{Admission: newAdmission(store, queue, sales), Queue: queue, Sales: sales, Rebuilder: rebuilder}
}

// Run listens for the batches that any process finishes, until ctx ends.
func (g Gates) Run(ctx context.Context) { g.Queue.listen(ctx) }

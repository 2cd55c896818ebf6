package gate

import (
	"context"
	"errors"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

// ErrSoldOut is the refusal that the whole crowd gets once the stock has gone.
var ErrSoldOut = problem.New(problem.SoldOut, "the sale is sold out")

// refusals are in the order of admit.lua's codes, from -1 down.
var refusals = []error{
	errNotReady,
	problem.New(problem.NotStarted, "the sale has not started"),
	problem.New(problem.Ended, "the sale has ended"),
	problem.New(problem.Paused, "the sale is paused"),
	problem.New(problem.LimitReached, "this would take the buyer past the sale's limit"),
	ErrSoldOut,
	problem.New(problem.NotEnoughStock, "fewer units are left than were asked for"),
	problem.New(problem.Unavailable, "too many purchases are waiting; nothing was taken, so send it again"),
	problem.New(problem.Invalid, "variant: must be the id of one of the sale's variants, and be left out if it has none"),
	problem.New(problem.PriceChanged, "the price is no longer the one that was sent; nothing was taken"),
	problem.New(problem.Unavailable, "the sale's terms are being changed; nothing was taken, so send it again"),
	errStaleRules,
	stockapi.ErrNotEligible,
	problem.New(problem.DrawOnly, "this sale is a draw, and has not been drawn; enter it instead"),
}

var (
	readScript   = script("read", "record", "gate")
	queuedScript = script("queued", "record", "gate")
)

// Request asks the gate for units.
type Request struct {
	Sale, Variant string
	Purchase      batch.Purchase
	// Branches are the keys, in order, of the added branches that the purchase's metadata calls for.
	Branches []string
	// Price, if set, is the unit price that the buyer saw.
	Price *int64
	// Claims are asked for only if the sale has rules.
	Claims claims.Holder
}

// Admitted is the gate's yes to a request.
type Admitted struct {
	Record
	// Replay is set if the gate already had the purchase.
	Replay bool
	// Safe is false while a failover of Redis could lose the purchase.
	Safe bool
}

// Admission admits purchases, and tells buyers how theirs stand.
type Admission struct {
	store    *store
	queue    *Queue
	sales    *Sales
	requests lanes[*encodedRequest, decision]
	replicas lanes[Shard, string]
	// rules has the knownRules of each sale that has had any.
	rules sync.Map
}

func newAdmission(s *store, queue *Queue, sales *Sales) *Admission {
	a := &Admission{store: s, queue: queue, sales: sales}
	a.requests, a.replicas = newLanes(s, a.decide), newLanes(s, s.awaitReplica)
	return a
}

// Admit takes the units of a purchase and queues it. If the gate already has its id, it returns that record.
func (a *Admission) Admit(ctx context.Context, request Request) (Admitted, error) {
	shard, encoded := ShardOf(request.Sale), encode(request)
	var decided decision
	err := a.judged(ctx, encoded, request.Claims, func() error {
		return a.sales.whenReady(ctx, request.Sale, func() (err error) {
			decided, err = a.requests.of(shard).Do(ctx, encoded)
			return err
		})
	})
	decided.Safe = !a.store.Replicated || decided.Verdict != Queued
	if err == nil && !decided.Safe && decided.replicas > 0 {
		master, _ := a.replicas.of(shard).Do(ctx, shard)
		decided.Safe = master == decided.master
	}
	return decided.Admitted, err
}

func encode(request Request) *encodedRequest {
	encoded := &encodedRequest{
		ask: ask{sale: request.Sale, variant: request.Variant, route: routeOf(request.Branches)}, purchase: request.Purchase,
	}
	encoded.json = jsonx.Marshal(&encoded.purchase)
	if request.Price != nil {
		encoded.price = strconv.FormatInt(*request.Price, 10)
	}
	return encoded
}

// routeOf names a set of added branches in a few characters that Redis's scripts can take apart.
func routeOf(branches []string) string {
	if len(branches) == 0 {
		return ""
	}
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(strings.Join(branches, "\x00")))
	return strconv.FormatUint(digest.Sum64(), 36)
}

// SoldOut reports whether this process was told a moment ago that a variant has no units left for such a buyer.
func (a *Admission) SoldOut(sale, variant string, buyer claims.Holder) bool {
	return a.sales.soldOut.Of(offerKey(sale, variant)) != nil && a.rulesOf(sale).StandingOf(buyer) != claims.Excluded
}

// ask runs a script that answers nil while the gate is not ready, and builds the gate first if need be.
func (a *Admission) ask(ctx context.Context, script *redis.Script, sale string, args ...any) (reply *redis.Cmd, err error) {
	err = a.sales.whenReady(ctx, sale, func() error {
		if reply = a.store.read(ctx, ShardOf(sale), a.store.onGate(script, sale, args...)); errors.Is(reply.Err(), redis.Nil) {
			return errNotReady
		}
		return reply.Err()
	})
	return reply, err
}

// Read returns the record of a buyer's purchase. A stranded purchase reads as absent.
func (a *Admission) Read(ctx context.Context, sale, buyer, id string) (Record, error) {
	if !isID(id) {
		return Record{}, nil
	}
	reply, err := a.ask(ctx, readScript, sale, purchaseField(id, buyer))
	if err != nil {
		return Record{}, err
	}
	record, err := parseRecord(id, reply.Val().(string))
	if record.Verdict == Stranded {
		return Record{}, nil
	}
	return record, err
}

// Queued lists a buyer's queued purchases, newest first.
func (a *Admission) Queued(ctx context.Context, sale, buyer string) ([]Record, error) {
	reply, err := a.ask(ctx, queuedScript, sale, buyerField(buyer))
	if err != nil {
		return nil, err
	}
	found, err := reply.StringSlice()
	records := make([]Record, len(found)/2)
	for i := 0; i < len(records) && err == nil; i++ {
		records[i], err = parseRecord(found[2*i], found[2*i+1])
	}
	return records, err
}

// Forget removes an undecided record whose hold has been rolled back, so that its key is free again.
func (a *Admission) Forget(ctx context.Context, sale, buyer string, record Record) error {
	return a.store.correct(ctx, sale, "", []correction{{field: purchaseField(record.ID, buyer), old: record.encode()}})
}

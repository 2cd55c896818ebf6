package shop

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"time"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/shopapi"
)

const (
	// A replay waits this long for a transaction that was in flight when Redis lost its data.
	recoveryWait = 2 * time.Second
	// A purchase waits this long for a replica of Redis to have it, or for its own end.
	safetyWait = 5 * time.Second
	safetyPoll = 100 * time.Millisecond
)

var (
	errKeyReused  = problem.New(problem.KeyReused, "this idempotency key was used for a purchase with another body")
	errRecovering = problem.New(problem.Unavailable, "this purchase is being recovered; send it again")
	errUnsafe     = problem.New(problem.Unavailable, "no replica of Redis has this purchase yet; it may still become an order, so send it again with the same key")
)

// Request is a buyer's request for units. Key may be empty.
type Request struct {
	Sale, Variant, Buyer, Key string
	Quantity                  int
	AddressID                 string
	Metadata                  map[string]string
	// Price, if set, is the unit price that the buyer saw.
	Price  *int64
	Claims claims.Holder
}

// Buy admits a purchase, or finds the one that its key made, and waits up to wait for it to end.
func (s *Shop) Buy(ctx context.Context, request Request, wait time.Duration) (shopapi.Purchase, error) {
	// With a key, the request may be a winner's replay, and only the gate can tell.
	if request.Key == "" && s.gates.Admission.SoldOut(request.Sale, request.Variant, request.Claims) {
		count(gate.Admitted{}, gate.ErrSoldOut)
		return shopapi.Purchase{}, gate.ErrSoldOut
	}
	asked := gate.Request{
		Sale: request.Sale, Variant: request.Variant, Price: request.Price, Claims: request.Claims,
		Purchase: request.purchase(), Branches: s.BranchesOf(request.Metadata),
	}
	watch := s.gates.Queue.Watch(gate.ShardOf(request.Sale))
	record, err := s.admitSafely(ctx, asked, &watch)
	// Only a replay can be undecided: a rebuild of the gate has found its hold, and could not tell whether it has its order.
	if err == nil && record.Verdict == gate.Undecided {
		if record, err = s.decide(ctx, request, record); problem.Is(err, problem.NotFound) {
			record, err = s.admitSafely(ctx, asked, &watch)
		}
	}
	switch {
	case err != nil:
		return shopapi.Purchase{}, err
	case record.Verdict == gate.Undecided:
		return shopapi.Purchase{}, errRecovering
	case record.Hash != asked.Purchase.Hash || record.Variant != request.Variant:
		return shopapi.Purchase{}, errKeyReused
	}
	s.Window.purchases[gate.ShardOf(request.Sale)].Add(1)
	admitted, err := s.tell(ctx, request.Sale, request.Buyer, record)
	if err != nil {
		return shopapi.Purchase{}, err
	}
	if ended, err := s.await(ctx, &watch, request.Buyer, admitted, record, wait); err == nil {
		return ended, nil
	}
	return admitted, nil // It was admitted, whatever went wrong with the waiting.
}

// BranchesOf returns the keys, in order, of the added branches that a purchase's metadata calls for.
func (s *Shop) BranchesOf(metadata map[string]string) (keys []string) {
	for _, key := range s.branches {
		if _, uses := metadata[key]; uses {
			keys = append(keys, key)
		}
	}
	return keys
}

// admitSafely returns a record only once a failover of Redis cannot lose it: a replica has it, or the purchase has ended.
// To ask the gate again is a replay, or a new admission if a failover has lost the first.
func (s *Shop) admitSafely(ctx context.Context, asked gate.Request, watch *gate.Watch) (gate.Record, error) {
	admitted, err := s.gates.Admission.Admit(ctx, asked)
	count(admitted, err)
	if err != nil || admitted.Safe {
		return admitted.Record, err
	}
	ctx, cancel := context.WithTimeout(ctx, safetyWait)
	defer cancel()
	for record := admitted.Record; ctx.Err() == nil; {
		watch.Wait(ctx, record, safetyPoll)
		// A refusal now says nothing of the first admission, which the old master's settler may be turning into an order.
		if admitted, err = s.gates.Admission.Admit(ctx, asked); err == nil && admitted.Safe {
			return admitted.Record, nil
		}
	}
	return gate.Record{}, errUnsafe
}

// decide asks the databases how an undecided purchase ended. If it was rolled back, its key is freed and the error is not_found.
// If it has not ended, it stays undecided: no queue has it, so nobody could keep the promise of a 202.
func (s *Shop) decide(ctx context.Context, request Request, record gate.Record) (gate.Record, error) {
	stored, err := s.Purchase(ctx, request.Sale, request.Buyer, record.ID, recoveryWait)
	if problem.Is(err, problem.NotFound) {
		return record, cmp.Or(s.gates.Admission.Forget(ctx, request.Sale, request.Buyer, record), err)
	}
	if err == nil && stored.Status != shopapi.Queued {
		record.Verdict, record.Reason = gate.Verdict(stored.Status), stored.Reason
	}
	return record, err
}

var idEncoding = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")

// An id is 24 characters.
const idBytes = 15

// purchase derives the id from the key. So a replay is the same purchase to the gate and to both
// databases, even after Redis has forgotten the first request.
func (r Request) purchase() batch.Purchase {
	purchase := batch.Purchase{Buyer: r.Buyer, Quantity: r.Quantity, AddressID: r.AddressID, Metadata: r.Metadata}
	if r.Key == "" {
		var random [idBytes]byte
		_, _ = rand.Read(random[:]) // never fails
		purchase.ID = idEncoding.EncodeToString(random[:])
		return purchase
	}
	if r.Quantity != 1 || r.AddressID != "" || len(r.Metadata) > 0 {
		purchase.Hash = digest(jsonx.Marshal(purchase))[:16]
	}
	name := make([]byte, 0, 256)
	for _, part := range [...]string{r.Sale, r.Buyer, r.Key} {
		name = append(binary.AppendUvarint(name, uint64(len(part))), part...)
	}
	purchase.ID = digest(name)
	return purchase
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return idEncoding.EncodeToString(sum[:idBytes])
}

var countQueued, countSoldOut = metrics.Admissions.WithLabelValues("queued"), metrics.Admissions.WithLabelValues(string(problem.SoldOut))

func count(admitted gate.Admitted, err error) {
	refusal, refused := errors.AsType[*problem.Error](err)
	switch {
	case refusal == gate.ErrSoldOut:
		countSoldOut.Inc()
	case refused:
		metrics.Admissions.WithLabelValues(string(refusal.Code)).Inc()
	case err != nil:
		metrics.Admissions.WithLabelValues(string(problem.Unavailable)).Inc()
	case admitted.Replay:
		metrics.Admissions.WithLabelValues("replayed").Inc()
	default:
		countQueued.Inc()
	}
}

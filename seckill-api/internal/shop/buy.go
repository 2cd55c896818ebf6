package shop

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/metrics"
	"seckill/seckill-api/shopapi"
)

// How long a replay waits for a transaction that was in flight when Redis lost its data.
const recoveryWait = 2 * time.Second

var (
	errKeyReused  = problem.New(problem.KeyReused, "this idempotency key was used for a purchase with another body")
	errRecovering = problem.New(problem.Unavailable, "this purchase is being recovered; send it again")
)

// Request is a buyer's request for units. Key may be empty.
type Request struct {
	Sale, Buyer, Key string
	Quantity         int
	AddressID        string
	Metadata         map[string]string
}

// Buy admits a purchase, or finds the one that its key made, and waits up to wait for it to end.
func (s *Shop) Buy(ctx context.Context, request Request, wait time.Duration) (shopapi.Purchase, error) {
	// With a key, the request may be a winner's replay, and only the gate can tell.
	if request.Key == "" && s.soldOut.Of(request.Sale) != nil {
		count(gate.Record{}, gate.ErrSoldOut)
		return shopapi.Purchase{}, gate.ErrSoldOut
	}
	purchase, watch := request.purchase(), s.gate.Watch(request.Sale)
	record, err := s.gate.Admit(ctx, request.Sale, purchase)
	count(record, err)
	if err != nil {
		if request.Key == "" && errors.Is(err, gate.ErrSoldOut) {
			s.soldOut.Remember(request.Sale, err)
		}
		return shopapi.Purchase{}, err
	}
	if record.Verdict == gate.Unknown {
		stored, err := s.Purchase(ctx, request.Sale, request.Buyer, purchase.ID, recoveryWait)
		switch {
		case problem.Is(err, problem.NotFound): // it was rolled back, so the key is free again
			if err := s.gate.Forget(ctx, request.Sale, request.Buyer, purchase.ID); err != nil {
				return shopapi.Purchase{}, err
			}
			return s.Buy(ctx, request, wait)
		case err != nil:
			return shopapi.Purchase{}, err
		case stored.Status == shopapi.Queued: // no queue has it, so nobody could keep the promise of a 202
			return shopapi.Purchase{}, errRecovering
		}
		record.Verdict, record.Reason = gate.Verdict(stored.Status), stored.Reason
	}
	if record.Hash != purchase.Hash {
		return shopapi.Purchase{}, errKeyReused
	}
	admitted := purchaseOf(request.Sale, record)
	if ended, err := s.await(ctx, &watch, request.Buyer, admitted, record, wait); err == nil {
		return ended, nil
	}
	return admitted, nil // it was admitted, whatever went wrong with the waiting
}

var idEncoding = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")

const idBytes = gate.IDLength * 5 / 8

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

func count(record gate.Record, err error) {
	refusal, refused := errors.AsType[*problem.Error](err)
	switch {
	case refusal == gate.ErrSoldOut:
		countSoldOut.Inc()
	case refused:
		metrics.Admissions.WithLabelValues(string(refusal.Code)).Inc()
	case err != nil:
		metrics.Admissions.WithLabelValues(string(problem.Unavailable)).Inc()
	case record.Replay:
		metrics.Admissions.WithLabelValues("replayed").Inc()
	default:
		countQueued.Inc()
	}
}

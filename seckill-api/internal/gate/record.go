package gate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// IDLength is the length of a purchase's id. The scripts rely on it.
const IDLength = 24

// Verdict is what the gate knows of a purchase's outcome.
type Verdict string

// The verdicts.
const (
	// Absent means that the gate has no record of the purchase.
	Absent  Verdict = ""
	Queued  Verdict = "queued"
	Ordered Verdict = "ordered"
	Failed  Verdict = "failed"
	// Unknown is for a hold that a rebuild found: only the order database can tell how it ended.
	Unknown Verdict = "unknown"
)

// Record is a purchase as the gate has it.
type Record struct {
	ID string
	// Units is Quantity until the units come back, and 0 after that.
	Units, Quantity int
	Hash            string
	At              int64
	Verdict         Verdict
	Reason          string
	// Replay is set by Admit if the gate already had the purchase.
	Replay bool
	entry  int64
}

var readScript, queuedScript, forgetScript = script("read"), script("queued"), script("forget")

func parseRecord(id, text string) (Record, error) {
	if text == "" {
		return Record{}, nil
	}
	parts := strings.Split(text, "|")
	if len(parts) != 7 {
		return Record{}, fmt.Errorf("the gate's record of %s is damaged", id)
	}
	verdict, reason, _ := strings.Cut(parts[6], ":")
	return Record{
		ID: id, Units: int(number(parts[0])), Quantity: int(number(parts[1])), Hash: parts[2], At: number(parts[3]),
		entry: number(parts[5]), Verdict: Verdict(verdict), Reason: reason,
	}, nil
}

// number reads a counter of Redis, where a missing one is zero.
func number(value any) int64 {
	text, _ := value.(string)
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func failedVerdict(reason string) string { return string(Failed) + ":" + reason }

// onGate runs a script that answers nil without a gate, building the gate first if need be.
func (g *Gate) onGate(ctx context.Context, sale string, script *redis.Script, args ...any) (reply *redis.Cmd, err error) {
	keys := g.keysOf(sale)
	err = g.whenBuilt(ctx, sale, func() error {
		reply = script.Run(ctx, g.redis, []string{keys.queue, keys.gate, keys.batches}, args...)
		if errors.Is(reply.Err(), redis.Nil) {
			return errNoGate
		}
		return reply.Err()
	})
	return reply, err
}

// Read returns the record of a buyer's purchase.
func (g *Gate) Read(ctx context.Context, sale, buyer, id string) (Record, error) {
	if len(id) != IDLength {
		return Record{}, nil // or the end of one id could pass for the start of a buyer
	}
	reply, err := g.onGate(ctx, sale, readScript, purchaseField(id, buyer))
	if err != nil {
		return Record{}, err
	}
	return parseRecord(id, reply.Val().(string))
}

// Queued lists a buyer's queued purchases, newest first.
func (g *Gate) Queued(ctx context.Context, sale, buyer string) ([]Record, error) {
	reply, err := g.onGate(ctx, sale, queuedScript, buyer)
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

// Forget removes a purchase whose verdict is Unknown and which the stock database no longer has.
func (g *Gate) Forget(ctx context.Context, sale, buyer, id string) error {
	_, err := g.onGate(ctx, sale, forgetScript, purchaseField(id, buyer))
	return err
}

// Counts returns the units that the gate counts against each purchase, and against each buyer.
// It reads in steps, so the figures belong together only if the gate's Changes stayed the same.
func (g *Gate) Counts(ctx context.Context, sale string) iter.Seq2[Count, error] {
	return func(yield func(Count, error) bool) {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			pairs, next, err := g.redis.HScan(ctx, g.keysOf(sale).gate, cursor, "[bp]*", 2000).Result()
			if err != nil {
				yield(Count{}, err)
				return
			}
			for pair := range slices.Chunk(pairs, 2) {
				if count, isCount := parseCount(pair[0], pair[1]); isCount && !yield(count, nil) {
					return
				}
			}
			cursor = next
		}
	}
}

// parseCount passes over the gate's own fields, some of which start like a buyer's or a purchase's.
func parseCount(field, value string) (Count, bool) {
	units, _, isCount := strings.Cut(value, "|")
	count := Count{Buyer: field[1:], Units: int(number(units))}
	if field[0] == 'p' && len(field) > IDLength {
		count.ID, count.Buyer = field[1:1+IDLength], field[1+IDLength:]
	}
	return count, isCount
}

// Count is the units of a purchase or, without an ID, of a buyer. Counts may yield one twice.
type Count struct {
	Buyer, ID string
	Units     int
}

package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"seckill/internal/batch"
)

// Redis serves nobody else while a script runs, so work on many records goes in steps of this size.
const recordsPerCall = 500

var correctScript = script("correct", "record", "gate")

// correction replaces a record, if it is still old. An empty text stands for no record.
type correction struct{ field, old, new string }

// correct applies corrections. A rebuild passes its lock's token, and gets ErrBusy once it has lost that lock.
func (s *store) correct(ctx context.Context, sale, token string, corrections []correction) error {
	for chunk := range slices.Chunk(corrections, recordsPerCall) {
		args := append(make([]any, 0, 1+3*len(chunk)), token)
		for _, c := range chunk {
			args = append(args, c.field, c.old, c.new)
		}
		switch err := s.run(ctx, s.onGate(correctScript, sale, args...)).Err(); {
		case errors.Is(err, redis.Nil) && token != "":
			return ErrBusy
		case err != nil && !errors.Is(err, redis.Nil):
			return fmt.Errorf("correct the gate of %s: %w", sale, err)
		}
	}
	return nil
}

// values reads fields of a gate. A missing one is empty.
func (s *store) values(ctx context.Context, sale string, fields []string) (values []string, _ error) {
	for chunk := range slices.Chunk(fields, 4*recordsPerCall) {
		found, err := s.Redis.HMGet(ctx, s.gateKey(sale), chunk...).Result()
		if err != nil {
			return nil, fmt.Errorf("read the gate of %s: %w", sale, err)
		}
		for _, value := range found {
			text, _ := value.(string)
			values = append(values, text)
		}
	}
	return values, nil
}

// addQueued writes the records that a gate lacks for queued purchases of its sale.
func (s *store) addQueued(ctx context.Context, sale, token string, purchases batch.Batch) error {
	var fields, records []string
	for lot, purchase := range purchases.All() {
		fields, records = append(fields, purchaseField(purchase.ID, purchase.Buyer)), append(records, queuedRecord(lot, purchase).encode())
	}
	values, err := s.values(ctx, sale, fields)
	if err != nil {
		return err
	}
	var missing []correction
	for i, value := range values {
		if record, _ := parseRecord("", value); record.Verdict == Absent || record.Verdict == Stranded {
			missing = append(missing, correction{fields[i], value, records[i]})
		}
	}
	return s.correct(ctx, sale, token, missing)
}

// eachField goes through a hash in steps. It may yield a field twice, and misses none that is there throughout.
func (s *store) eachField(ctx context.Context, key string, visit func(field, value string), afterStep func() error) error {
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		pairs, next, err := s.Redis.HScan(ctx, key, cursor, "", 4*recordsPerCall).Result()
		if err != nil {
			return fmt.Errorf("scan a gate: %w", err)
		}
		for pair := range slices.Chunk(pairs, 2) {
			visit(pair[0], pair[1])
		}
		if err := afterStep(); err != nil {
			return err
		}
		cursor = next
	}
	return nil
}

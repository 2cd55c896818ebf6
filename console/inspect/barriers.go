package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/redact"
	"seckill/seckill-api/shopapi"
)

// A stalled database is a common cause of a stuck transaction, and must not hold up its page for long.
const apiTimeout = 2 * time.Second

// BarrierRow is a row of a barrier table, with what it means.
type BarrierRow struct {
	Database string    `json:"database"`
	Op       string    `json:"op"`
	Reason   string    `json:"reason"`
	Written  time.Time `json:"written"`
	Meaning  string    `json:"meaning"`
}

// attachBarriers gives each step its barrier rows, and each purchase the refusal that they hold for it.
func (r *Report) attachBarriers(ctx context.Context, shop shopapi.Client) {
	barriers, err := shop.Barriers(ctx, r.GID)
	if errors.Is(err, context.DeadlineExceeded) {
		r.BarrierError = "the API did not answer in time"
	} else if err != nil {
		r.BarrierError = redact.URLs(err.Error())
	}
	refusal := batch.Refusal{}
	for database, rows := range map[string][]barrierapi.Row{stockService: barriers.Stock, orderService: barriers.Order} {
		for _, row := range rows {
			if row.Refusal != nil {
				maps.Copy(refusal, *row.Refusal)
			}
			if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.BranchID == row.BranchID && s.Op == row.Op }); i >= 0 {
				r.Steps[i].attach(database, row)
			}
		}
	}
	for i, purchase := range r.Purchases {
		r.Purchases[i].Refusal = refusal[purchase.ID]
	}
}

func (s *Step) attach(database string, row barrierapi.Row) {
	state, meaning := Succeeded, "committed with the branch's work; a repeat does nothing"
	switch {
	case row.Reason != row.Op:
		state, meaning = NotRun, fmt.Sprintf("written by the %s, which came first; a late %s is refused", row.Reason, row.Op)
	case row.Refusal != nil:
		state, meaning = Refused, fmt.Sprintf("a final refusal that names %d of the purchases; a repeat is refused too", len(*row.Refusal))
	}
	// The database knows of what DTM does not: a try, and a call that the settler or a repair made.
	if s.Op == "try" || s.State == NotRun || s.State == GivenUp && state != NotRun {
		s.State, s.Ended, s.Note, s.Attempts = state, &row.CreatedAt, "", nil
	}
	s.Barriers = append(s.Barriers, BarrierRow{database, row.Op, row.Reason, row.CreatedAt, meaning})
}

package orders

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"seckill/internal/group"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
)

const (
	// maxAccounts keeps a change's IN lists under 1,000 values, past which MariaDB plans them in a slower way.
	maxAccounts        = 900
	maxWaitingRequests = 16 * maxAccounts
	// A change is a dozen round trips, and a second one fills the time in which the first waits for them.
	changesAtOnce = 2
)

// request is one caller's part in a change.
type request struct {
	// orderID may be left out if payment names a stored payment.
	orderID string
	// payment and refund are the references that the request names.
	payment, refund string
	// decide returns the reply. A refusal does not undo what decide has done to the account.
	decide func(*account) (any, error)
}

func (s *Store) newQueue() *group.Queue[request, any] {
	return group.New(group.Config[request, any]{
		Run: func(ctx context.Context, members []*group.Member[request, any]) error {
			err := s.change(ctx, func(c *change) error { return c.decideAll(members) })
			if sqldb.IsDuplicate(err) && len(members) == 1 {
				return rpc.ErrAgain // another transaction has just stored the same reference
			}
			return err
		},
		IsOutage: func(err error) bool { return !sqldb.IsAboutValues(err) },
		MaxSize:  maxAccounts, MaxWaiting: maxWaitingRequests, Lanes: changesAtOnce, Timeout: rpc.Timeout,
	})
}

// serve puts calls that have arrived together into a queue, and returns their verdicts.
func serve[In, Out any](ctx context.Context, queue *group.Queue[request, any], ins []In, requestOf func(In) request) ([]rpc.Verdict[Out], error) {
	requests := make([]request, len(ins))
	for i, in := range ins {
		requests[i] = requestOf(in)
	}
	members, err := queue.DoAll(ctx, requests)
	verdicts := make([]rpc.Verdict[Out], len(members))
	for i, member := range members {
		if verdicts[i].Err = member.Err; member.Err == nil {
			verdicts[i].Out = member.Out.(Out)
		}
	}
	return verdicts, err
}

// decideAll takes the requests in order, so several for one order can share a change. It
// waits for no order: a request whose order is locked is sent again, and the others go on.
func (c *change) decideAll(members []*group.Member[request, any]) (err error) {
	var payments, refunds []string
	for _, member := range members {
		payments, refunds = append(payments, member.In.payment), append(refunds, member.In.refund)
	}
	if c.paymentOwners, err = c.ownersOf("payments", payments); err != nil {
		return err
	}
	if c.refundOwners, err = c.ownersOf("refunds", refunds); err != nil {
		return err
	}
	ids := make([]string, len(members))
	for i, member := range members {
		if ids[i] = member.In.orderID; ids[i] == "" {
			ids[i] = c.paymentOwners[member.In.payment]
		}
	}
	accounts, err := c.open(ids, skipLocked)
	if err != nil {
		return err
	}
	for i, member := range members {
		if a := accounts[ids[i]]; a != nil {
			member.Out, member.Err = member.In.decide(a)
		} else {
			member.Out, member.Err = nil, rpc.ErrAgain
		}
	}
	return nil
}

func (c *change) ownersOf(table string, references []string) (map[string]string, error) {
	owners := map[string]string{}
	if references = slices.DeleteFunc(references, func(reference string) bool { return reference == "" }); len(references) == 0 {
		return owners, nil
	}
	err := eachRow(tableBy(c.tx, table, "by_reference").Where("reference IN ?", references), "reference, order_id", func(rows *sql.Rows) error {
		var reference, id string
		err := rows.Scan(&reference, &id)
		owners[reference] = id
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("look up references of %s: %w", table, err)
	}
	return owners, nil
}

// checkOwner refuses a reference that belongs to another order.
func (a *account) checkOwner(owners map[string]string, reference, kind string) error {
	if owner, known := owners[reference]; known && owner != a.id {
		return problem.New(problem.Conflict, "the reference is already that of a %s for order %s", kind, owner)
	}
	return nil
}

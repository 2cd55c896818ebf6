package barrier

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
)

// pattern is a service's side of one kind of global transaction.
type pattern interface {
	deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (barrierapi.Reply, error)
}

var patterns = map[barrierapi.Pattern]pattern{Saga: saga{}, TCC: tcc{}, XA: xa{}, AT: at{}, Message: message{}}

// boundBranch is a Branch whose functions have been given their call, so that patterns need not know the payload's type.
type boundBranch struct{ do, confirm, undo localWork }

// localWork runs in a local transaction. It is nil if the branch has nothing to do.
type localWork func(tx *gorm.DB) error

func (work localWork) run(tx *gorm.DB) error {
	if work == nil {
		return nil
	}
	return work(tx)
}

// errBadCall marks a request that no retry can mend.
var errBadCall = errors.New("bad call")

func (d Delivery) errUnknownOp() error {
	return fmt.Errorf("%w: a branch of a %s has no op %q", errBadCall, d.Pattern, d.Op)
}

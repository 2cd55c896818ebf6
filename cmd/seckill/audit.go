package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kong"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type auditCommand struct {
	oneSale
	Repair   bool         `help:"Put right what the audit finds. Safe to repeat."`
	BranchIs batch.Remedy `enum:",moved,gone" default:"" placeholder:"moved|gone" help:"With --repair, for an added branch that does not take an undo: send the undo to its new URL, or go on without it."`
	change
}

func (c auditCommand) Run(ctx context.Context, parsed *kong.Context) error {
	verdict, err := c.audit(ctx)
	if err != nil {
		parsed.Errorf("%s", err)
	}
	return exitCode(verdict)
}

// audit cannot tell after an error: exit status 1 always means damage.
func (c auditCommand) audit(ctx context.Context) (shopcli.Verdict, error) {
	c.timeout = wholeSaleTimeout
	var report shopapi.Audit
	var err error
	switch {
	case c.Repair:
		report, err = ask(ctx, c.because(), shopapi.RepairSale, shopapi.RepairRequest{Sale: c.path().Sale, Body: shopapi.RepairOptions{Branch: c.BranchIs}})
	case c.BranchIs != "":
		err = errors.New("--branch-is goes with --repair")
	default:
		report, err = ask(ctx, c.because(), shopapi.AuditSale, c.path())
	}
	if err != nil {
		return shopcli.CannotTell, err
	}
	return shopcli.VerdictOf(report), c.printer().Audit(report)
}

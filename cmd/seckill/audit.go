package main

import (
	"context"

	"github.com/alecthomas/kong"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

type auditCommand struct {
	oneSale
	Repair bool `help:"Put right what the audit finds. Safe to repeat."`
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
	route := shopapi.AuditSale
	if c.Repair {
		route = shopapi.RepairSale
	}
	report, err := ask(ctx, c.because(), route, c.path())
	if err != nil {
		return shopcli.CannotTell, err
	}
	return shopcli.VerdictOf(report), c.printer().Audit(report)
}

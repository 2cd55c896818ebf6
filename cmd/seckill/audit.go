package main

import (
	"context"

	"github.com/alecthomas/kong"

	"seckill/seckill-api/shopcli"
)

type auditCommand struct {
	oneSale
	Repair bool `help:"Put right what the audit finds. Safe to repeat."`
	operator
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
	shop, err := c.shop()
	if err != nil {
		return shopcli.CannotTell, err
	}
	run := shop.Audit
	if c.Repair {
		run = shop.Repair
	}
	report, err := run(ctx, c.Sale)
	if err != nil {
		return shopcli.CannotTell, err
	}
	return shopcli.VerdictOf(report), c.printer().Audit(report)
}

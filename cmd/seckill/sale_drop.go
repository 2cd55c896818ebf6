package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"seckill/internal/claims"
	"seckill/seckill-api/shopapi"
)

// dropTerms is the flags for variants, for who may buy, and for a draw. Creating and editing a sale share them.
type dropTerms struct {
	Variant      []string `sep:"none" placeholder:"ID=UNITS" help:"A size or colour with its stock, in place of --stock. Give one for each. A file can also give them names, SKUs and prices."`
	Require      []string `sep:"none" placeholder:"CLAIM=VALUE" help:"A claim that a buyer's JWT must have. Give one for each."`
	EarlyAt      *moment  `placeholder:"TIME" help:"When those with the claims of --early-require may start."`
	EarlyRequire []string `sep:"none" placeholder:"CLAIM=VALUE" help:"A claim that gives early access."`
	Listed       *bool    `negatable:"unlisted" help:"Whether the public list of sales has this one; by default it does."`
	DrawAt       *moment  `placeholder:"TIME" help:"Makes the sale a draw, which takes entries until then."`
}

// addTo sets the terms whose flags were given.
func (d dropTerms) addTo(terms *shopapi.NewSale) error {
	terms.Listed, terms.DrawAt = d.Listed, (*time.Time)(d.DrawAt)
	for _, pair := range d.Variant {
		var units whole
		at := strings.LastIndex(pair, "=")
		if at < 0 || units.UnmarshalText([]byte(pair[at+1:])) != nil {
			return fmt.Errorf("--variant %q: write its id and its stock, like 42=100", pair)
		}
		terms.Variants = append(terms.Variants, shopapi.NewVariant{ID: pair[:at], Stock: (*int64)(&units)})
	}
	if (d.EarlyAt == nil) != (len(d.EarlyRequire) == 0) {
		return errors.New("--early-at and --early-require go together")
	}
	required, err := claims.Parse(d.Require)
	if len(required) > 0 {
		terms.Requires = required
	}
	early, earlyErr := claims.Parse(d.EarlyRequire)
	if d.EarlyAt != nil {
		terms.EarlyAccess = &claims.EarlyAccess{StartsAt: time.Time(*d.EarlyAt), Requires: early}
	}
	return cmp.Or(err, earlyErr)
}

// dropEdit is dropTerms with the flags that take a term away.
type dropEdit struct {
	dropTerms
	NoRequire     bool `help:"Open the sale to buyers without claims."`
	NoEarlyAccess bool `help:"Remove the early access."`
	NoDraw        bool `help:"Make a draw that nobody has entered an ordinary sale."`
}

func (d dropEdit) addTo(edit *shopapi.SaleEdit) error {
	var terms shopapi.NewSale
	err := d.dropTerms.addTo(&terms)
	edit.EarlyAccess, edit.NoEarlyAccess, edit.Listed, edit.DrawAt, edit.NoDraw = terms.EarlyAccess, d.NoEarlyAccess, terms.Listed, terms.DrawAt, d.NoDraw
	if terms.Variants != nil {
		edit.Variants = &terms.Variants
	}
	switch {
	case terms.Requires != nil && d.NoRequire:
		return errors.New("--require and --no-require cannot go together")
	case terms.Requires != nil || d.NoRequire:
		edit.Requires = &terms.Requires
	}
	return err
}

package shopapi

import (
	"strings"
	"time"

	"github.com/bojanz/currency"
	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/batch"
	"seckill/internal/problem"
)

// NewSale is the body that creates a sale. A field that is left out takes its default.
// The greatest price times the greatest quantity is below 2^53, so JavaScript reads every amount exactly.
type NewSale struct {
	Name             string     `json:"name" minLength:"1" maxLength:"200" unit:"characters"`
	Stock            *int64     `json:"stock" minimum:"0" maximum:"1e12"`
	Price            *int64     `json:"price" minimum:"0" maximum:"9e9" doc:"For one unit."`
	SKU              string     `json:"sku,omitzero" maxLength:"128" doc:"The shop's own id of the product."`
	Currency         string     `json:"currency,omitzero" default:"USD" doc:"An ISO 4217 code."`
	PerBuyerLimit    *int       `json:"per_buyer_limit,omitzero" minimum:"1" maximum:"1e6" default:"1"`
	StartsAt         *time.Time `json:"starts_at,omitzero" doc:"By default, now."`
	EndsAt           *time.Time `json:"ends_at,omitzero" nullable:"true" doc:"By default, never."`
	PayWithinSeconds *int       `json:"pay_within_seconds,omitzero" minimum:"1" maximum:"2592000" default:"600"`
	Mode             batch.Mode `json:"mode,omitzero" default:"saga"`
	Branches         []string   `json:"branches,omitempty" maxItems:"8" doc:"The keys of added branches that each purchase must pass, whatever its metadata."`
}

// Resolve checks what a schema cannot say. Huma calls it after its own checks.
func (s *NewSale) Resolve(huma.Context) []error {
	return faults(checkName(&s.Name), checkCurrency(&s.Currency))
}

// SaleEdit is the body that changes a sale.
type SaleEdit struct {
	Name     *string    `json:"name,omitzero" minLength:"1" maxLength:"200" unit:"characters"`
	Price    *int64     `json:"price,omitzero" minimum:"0" maximum:"9e9"`
	StartsAt *time.Time `json:"starts_at,omitzero"`
	EndsAt   End        `json:"ends_at,omitzero" nullable:"true" doc:"Null removes the sale's end."`
	NoEnd    bool       `json:"no_end,omitzero" doc:"Removes the sale's end, for a client that cannot send null."`

	PerBuyerLimit    *int `json:"per_buyer_limit,omitzero" minimum:"1" maximum:"1e6" doc:"A lower limit takes no order away."`
	PayWithinSeconds *int `json:"pay_within_seconds,omitzero" minimum:"1" maximum:"2592000" doc:"For later purchases."`

	Stock    *int64      `json:"stock,omitzero" minimum:"0" maximum:"1e12" doc:"Until the first purchase; after that, restock."`
	SKU      *string     `json:"sku,omitzero" maxLength:"128" doc:"Until the first purchase."`
	Currency *string     `json:"currency,omitzero" minLength:"1" doc:"Until the first purchase."`
	Mode     *batch.Mode `json:"mode,omitzero" doc:"Until the first purchase."`
	Branches *[]string   `json:"branches,omitzero" maxItems:"8" doc:"Until the first purchase."`
}

// Resolve checks what a schema cannot say.
func (e *SaleEdit) Resolve(huma.Context) []error {
	if e.NoEnd && e.EndsAt.At != nil {
		return faults(problem.Field("no_end", "cannot go with an ends_at"))
	}
	return faults(checkName(e.Name), checkCurrency(e.Currency))
}

// Restock is the body that adds units to a sale or, below zero, withdraws them.
type Restock struct {
	Units int64 `json:"units" minimum:"-1e12" maximum:"1e12" doc:"Below 0, withdraws unsold units."`
}

// Resolve checks what a schema cannot say.
func (r *Restock) Resolve(huma.Context) []error {
	if r.Units == 0 {
		return faults(problem.Field("units", "must not be 0"))
	}
	return nil
}

func checkName(name *string) error {
	if name != nil && *name != "" && strings.TrimSpace(*name) == "" {
		return problem.Field("name", "must be more than spaces")
	}
	return nil
}

// checkCurrency also puts the code in capitals. It passes one that was left out.
func checkCurrency(code *string) error {
	if code == nil || *code == "" {
		return nil
	}
	if *code = strings.ToUpper(*code); !currency.IsValid(*code) {
		return problem.Field("currency", "%.20q is not an ISO 4217 code, like USD or EUR", *code)
	}
	return nil
}

// faults drops the checks that have passed.
func faults(checks ...error) (failed []error) {
	for _, err := range checks {
		if err != nil {
			failed = append(failed, err)
		}
	}
	return failed
}

package gate

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"seckill/internal/jsonx"
	"seckill/stock-svc/stockapi"
)

const never = 1 << 53 // the largest time that Lua holds exactly

var updateScript = script("update", "record", "gate", "terms")

// termsOf lists the fields and values that a gate takes from the sale's row, besides its copy of the whole row.
// They are absolute, so that delivering them twice changes nothing.
func termsOf(sale stockapi.Sale) map[string]string {
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	ends := int64(never)
	if sale.Closed {
		ends = 0 // A close holds whatever Redis's clock says.
	} else if sale.EndsAt != nil {
		ends = sale.EndsAt.UnixMilli()
	}
	terms := map[string]string{
		"version": text(sale.Version), "limit": strconv.Itoa(sale.PerBuyerLimit),
		"starts": text(sale.StartsAt.UnixMilli()), "ends": text(ends), "paused": "0", "route": routeOf(sale.Branches),
		"rules": digestOf(sale.Rules), "early_starts": text(sale.EarlyStart().UnixMilli()), "undrawn": "0",
	}
	if sale.Paused {
		terms["paused"] = "1"
	}
	if sale.DrawAt != nil && !sale.Drawn() {
		terms["undrawn"] = "1"
	}
	var variants []string
	for _, offer := range sale.Offers() {
		offered := sale.TermsOf(offer)
		terms["terms:"+offer.ID], terms["price:"+offer.ID], terms["total:"+offer.ID] = string(jsonx.Marshal(offered)), text(offered.Price), text(offer.Total)
		terms["waiting:"+offer.ID] = strconv.Itoa(sale.SmallestWaiting[offer.ID])
		variants = append(variants, offer.ID)
	}
	terms["variants"] = string(jsonx.Marshal(variants))
	return terms
}

// termArguments is a sale as take_terms in lua/lib/terms.lua reads it.
func termArguments(sale stockapi.Sale) []any {
	terms := termsOf(sale)
	args := []any{sale.ID, sale.Version, sale.Epoch, 2*len(terms) + 2, "sale", jsonx.Marshal(sale)}
	for field, value := range terms {
		args = append(args, field, value)
	}
	return args
}

// WrongTerms names the terms in which the gate differs from its sale's row.
func (s State) WrongTerms(sale stockapi.Sale) (wrong []string) {
	if s.Sale.Version != sale.Version { // The rest of the copy is out of date after any purchase.
		wrong = append(wrong, "sale")
	}
	for field, value := range termsOf(sale) {
		if s.fields[field] != value {
			wrong = append(wrong, field)
		}
	}
	slices.Sort(wrong)
	return wrong
}

// Return says that a purchase has given up all but some of its units.
type Return struct {
	Key   stockapi.Key
	Keeps int
}

// Update gives the gate a sale's terms, unless it has later ones, and takes back the returned units, unless it already has.
// It returns a time by Redis's clock at which that was so. It may fail while the gate is being built.
func (s *Sales) Update(ctx context.Context, sale stockapi.Sale, returns []Return) (time.Time, error) {
	return s.update(ctx, sale, "", returns)
}

// Overwrite gives the gate the terms of a row that was read after seen, even if they are no later than its own.
func (s *Sales) Overwrite(ctx context.Context, sale stockapi.Sale, seen State) error {
	_, err := s.update(ctx, sale, strconv.FormatInt(number(seen.fields["version"]), 10), nil)
	return err
}

func (s *Sales) update(ctx context.Context, sale stockapi.Sale, seenVersion string, returns []Return) (time.Time, error) {
	args := append([]any{seenVersion}, termArguments(sale)...)
	for _, returned := range returns {
		args = append(args, purchaseField(returned.Key.ID, returned.Key.Buyer), returned.Keeps)
	}
	at, err := s.store.run(ctx, s.store.onGate(updateScript, sale.ID, args...)).Int64()
	if errors.Is(err, redis.Nil) {
		return time.Time{}, ErrRebuilding
	}
	s.gateless.Forget(sale.ID)
	for _, offer := range sale.Offers() {
		s.soldOut.Forget(offerKey(sale.ID, offer.ID))
	}
	return time.UnixMilli(at), err
}

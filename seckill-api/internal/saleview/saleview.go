// Package saleview shows a sale as the API's replies and events do.
package saleview

import (
	"time"

	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// Of shows a sale as it stands at a time.
func Of(row stockapi.Sale, now time.Time) shopapi.Sale {
	var remaining int64
	for _, offer := range row.Offers() {
		remaining += max(offer.Available, 0)
	}
	status := shopapi.Open
	switch { // These are in the order of the gate's own checks.
	case row.Closed || row.EndsAt != nil && !now.Before(*row.EndsAt):
		status = shopapi.Ended
	case row.Paused:
		status = shopapi.Paused
	case now.Before(row.StartsAt):
		status = shopapi.Upcoming
	case remaining == 0:
		status = shopapi.SoldOut
	}
	return shopapi.Sale{
		ID: row.ID, Name: row.Name, SKU: row.SKU, Stock: row.Total, Price: row.Price, Currency: row.Currency,
		PerBuyerLimit: row.PerBuyerLimit, StartsAt: row.StartsAt, EndsAt: row.EndsAt, PayWithinSeconds: row.PayWithin,
		Mode: row.Mode, Branches: row.Branches, Now: now, Remaining: remaining, Status: status,
		Variants: variantsOf(row), Requires: row.Requires, EarlyAccess: row.EarlyAccess, Listed: !row.Unlisted, DrawAt: row.DrawAt, Draw: drawOf(row.Draw),
	}
}

func variantsOf(row stockapi.Sale) (shown []shopapi.Variant) {
	for _, variant := range row.Variants {
		terms := row.TermsOf(variant)
		shown = append(shown, shopapi.Variant{
			ID: variant.ID, Name: variant.Name, SKU: terms.SKU, Price: terms.Price, Stock: variant.Total, Remaining: max(variant.Available, 0),
		})
	}
	return shown
}

func drawOf(draw stockapi.Draw) *shopapi.Draw {
	switch {
	case draw.DrawAt == nil:
		return nil
	case !draw.Drawn():
		return &shopapi.Draw{Commitment: draw.Commitment}
	}
	return &shopapi.Draw{Commitment: draw.Commitment, Seed: draw.Seed, Entries: &draw.Entries}
}

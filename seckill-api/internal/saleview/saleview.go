// Package saleview shows a sale as the API's replies and events do.
package saleview

import (
	"time"

	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// Of shows a sale as it stands at a time.
func Of(row stockapi.Sale, now time.Time) shopapi.Sale {
	remaining := max(row.Available, 0)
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
	}
}

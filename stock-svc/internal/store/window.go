package store

import (
	"time"

	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

// normalize gives a time the zone and precision that the database will.
func normalize(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func normalizeWindow(sale *stockapi.Sale) {
	sale.StartsAt = normalize(sale.StartsAt)
	for _, optional := range []**time.Time{&sale.EndsAt, &sale.DrawAt} {
		if *optional != nil {
			*optional = new(normalize(**optional))
		}
	}
	if sale.EarlyAccess != nil {
		sale.EarlyAccess.StartsAt = normalize(sale.EarlyAccess.StartsAt)
	}
}

// checkEarlyAccess is for a request that sets it. A later one may move starts_at before it, to open the sale to all at once.
func checkEarlyAccess(sale stockapi.Sale) error {
	if early := sale.EarlyAccess; early != nil && early.StartsAt.After(sale.StartsAt) {
		return problem.Field("early_access.starts_at", "%s is after starts_at, %s", early.StartsAt.Format(time.RFC3339), sale.StartsAt.Format(time.RFC3339))
	}
	return nil
}

// checkWindow makes sure that the times which a sale has are in order.
func checkWindow(sale stockapi.Sale) error {
	earlierName, earlier := "starts_at", sale.StartsAt
	for _, next := range []struct {
		name string
		at   *time.Time
	}{{"draw_at", sale.DrawAt}, {"ends_at", sale.EndsAt}} {
		if next.at == nil {
			continue
		}
		if !next.at.After(earlier) {
			return problem.Field(next.name, "%s is not after %s, %s", next.at.Format(time.RFC3339), earlierName, earlier.Format(time.RFC3339))
		}
		earlierName, earlier = next.name, *next.at
	}
	return nil
}

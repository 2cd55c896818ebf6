package main

import (
	"context"
	"time"

	"seckill/internal/claims"
	"seckill/seckill-api/shopapi"
)

// createSales opens one sale of each kind: shoes for whoever comes first, and jackets by a draw.
func createSales(ctx context.Context, operator shopapi.Client, startsIn, drawIn time.Duration) error {
	now := time.Now()
	_, err := operator.CreateSale(ctx, "runner", shopapi.NewSale{
		Name: "Trail runner", Price: new(int64(12900)), PayWithinSeconds: new(120),
		Variants: []shopapi.NewVariant{size("40", 4), size("41", 6), size("42", 1), size("43", 5), size("44", 0)},
		StartsAt: new(now.Add(startsIn)), EarlyAccess: &claims.EarlyAccess{StartsAt: now, Requires: claims.Set{"tier": "member"}},
	})
	if err != nil {
		return err
	}
	_, err = operator.CreateSale(ctx, "shell", shopapi.NewSale{
		Name: "Storm shell", Price: new(int64(24000)), PayWithinSeconds: new(120),
		Variants: []shopapi.NewVariant{size("S", 1), size("M", 1), size("L", 2)},
		DrawAt:   new(now.Add(drawIn)),
	})
	return err
}

func size(id string, stock int64) shopapi.NewVariant {
	return shopapi.NewVariant{ID: id, Stock: &stock}
}

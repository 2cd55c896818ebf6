package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"seckill/internal/secret"
	"seckill/seckill-api/shopapi"
)

// A CDN may share a reply for a second. A browser asks every time.
var cacheForASecond = []string{"public, max-age=0, s-maxage=1"}

// serveWindow adds the reads that need no token.
func (a *api) serveWindow() {
	serveDirectly(a, shopapi.GetSale, a.getSale)
	servePolled(a, shopapi.ListSales, cacheable(a.Shop.Window.Sales))
	serve(a, shopapi.ListDraw, cacheable(a.Shop.Window.Ranks))
}

func (a *api) getSale(c call) error {
	read, isPublic := a.Shop.Sale, !a.OperatorToken.Accepts(secret.Bearer(c.Request()))
	if isPublic {
		read = a.Shop.Window.Sale
	}
	sale, err := read(c.Request().Context(), c.Param("sale"))
	if err != nil {
		return err
	}
	if isPublic {
		c.Response().Header()[echo.HeaderCacheControl] = cacheForASecond
	}
	return c.send(&sale)
}

func cacheable[In, Out any](handle func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		out, err := handle(ctx, in)
		if err == nil {
			callOf(ctx).Response().Header()[echo.HeaderCacheControl] = cacheForASecond
		}
		return out, err
	}
}

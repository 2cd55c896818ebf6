package web

import (
	"context"

	"github.com/maypok86/otter/v2"

	"seckill/seckill-api/shopapi"
)

const maxShortQueries, maxShortQueryBytes = 4096, 100

// servePolled is serve for a read that a whole crowd repeats, and whose input is all in its query.
// Huma parses and checks a query once, and later requests with the same text get that result.
func servePolled[In, Out any](a *api, route shopapi.Route[In, Out], handle func(context.Context, In) (Out, error)) {
	checked := otter.Must(&otter.Options[string, In]{MaximumSize: maxShortQueries})
	e := serve(a, route, func(ctx context.Context, in In) (Out, error) {
		if query := callOf(ctx).Request().URL.RawQuery; len(query) <= maxShortQueryBytes {
			checked.Set(query, in)
		}
		return handle(ctx, in)
	})
	throughHuma := e.run
	e.run = func(c call) error {
		in, found := checked.GetIfPresent(c.Request().URL.RawQuery)
		if !found || c.body != nil {
			return throughHuma(c)
		}
		out, err := handle(c.context(), in)
		if err != nil || c.Response().Committed {
			return err
		}
		return c.send(out)
	}
}

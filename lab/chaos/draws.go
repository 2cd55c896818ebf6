package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"seckill/internal/batch"
	"seckill/internal/draw"
	"seckill/internal/loop"
	"seckill/lab/checker"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

const (
	drawPrefix = "draw-"
	// Each draw has these entrants, in groups that call one after another.
	entrantGroups, entrantsInGroup = 6, 10
	drawStock, drawLimit           = 5, 2
	drawLasts                      = 5 * time.Second
)

var drawVariants = []string{"S", "M", "42 2/3"}

// entrant is what one buyer has been told of their entry.
type entrant struct {
	sale, buyer string
	wish        shopapi.NewPurchase
	tickets     []string
	won         bool
}

// draws is a series of draws with variants, beside the rest of the crowd.
type draws struct {
	sales    []string
	entrants []*entrant
}

// run holds one draw after another until open ends. Every other one has orders that expire, and is closed after its time.
func (d *draws) run(ctx, open context.Context, operator *client, trouble func(error)) {
	for n := 0; open.Err() == nil; n++ {
		id, expiring := onShard(n%3, fmt.Sprint(drawPrefix, n)), n%2 == 1
		order := func(what string, request func(context.Context, shopapi.Client) error) bool {
			result := operator.send(ctx, &write{}, operator.stack.OperatorToken, request)
			if result != done && ctx.Err() == nil {
				trouble(fmt.Errorf("%s %s: %s", what, id, result))
			}
			return result == done
		}
		terms := []fixture.Term{fixture.Draw(), fixture.Variants(drawVariants...), fixture.Limit(drawLimit), func(terms *shopapi.NewSale) {
			if terms.PayWithinSeconds = new(longWindow); expiring {
				terms.PayWithinSeconds = new(shortWindow)
			}
		}}
		if !order("open", func(ctx context.Context, _ shopapi.Client) error {
			_, err := fixture.Open(ctx, operator.stack, id, []batch.Mode{batch.Saga, batch.TCC}[n/2%2], drawStock, terms...)
			return err
		}) {
			return
		}
		groups := d.addEntrants(operator, id)
		eachGroup(operator, groups, func(c *client, group []*entrant) {
			for _, e := range group {
				c.enter(ctx, e)
			}
		})
		now := shopapi.ToSale[shopapi.SaleEdit]{Sale: id, Body: shopapi.SaleEdit{DrawAt: new(time.Now())}}
		order("draw", func(ctx context.Context, api shopapi.Client) error {
			_, err := shopapi.EditSale.Call(ctx, api, now)
			return err
		})
		lasting, stop := context.WithTimeout(open, drawLasts)
		eachGroup(operator, groups, func(c *client, group []*entrant) {
			for loop.Sleep(lasting, lookEvery) == nil {
				c.afterTheDraw(ctx, group[c.dice.IntN(len(group))])
			}
		})
		stop()
		if expiring {
			order("close", func(ctx context.Context, api shopapi.Client) error {
				_, err := api.Switch(ctx, id, "close")
				return err
			})
		}
	}
}

func (d *draws) addEntrants(c *client, sale string) [][]*entrant {
	first := len(d.entrants)
	for range entrantGroups * entrantsInGroup {
		wish := shopapi.NewPurchase{Variant: drawVariants[c.dice.IntN(len(drawVariants))], Quantity: new(1 + c.dice.IntN(drawLimit))}
		d.entrants = append(d.entrants, &entrant{sale: sale, buyer: oddName("entrant", c.buyers.Add(1)), wish: wish})
	}
	d.sales = append(d.sales, sale)
	return slices.Collect(slices.Chunk(d.entrants[first:], entrantsInGroup))
}

func eachGroup(c *client, groups [][]*entrant, work func(*client, []*entrant)) {
	var running sync.WaitGroup
	for _, group := range groups {
		member := c.newClient()
		running.Go(func() { work(member, group) })
	}
	running.Wait()
}

func (c *client) enter(ctx context.Context, e *entrant) {
	c.send(ctx, &write{}, c.stack.Token(e.buyer), func(ctx context.Context, api shopapi.Client) error {
		entry, err := shopapi.Enter.Call(ctx, api, shopapi.ToSale[shopapi.NewPurchase]{Sale: e.sale, Body: e.wish})
		if err == nil {
			e.tickets = append(e.tickets, entry.Ticket)
		}
		return err
	})
}

// afterTheDraw has an entrant look at their entry, and now and then give up. A newcomer tries to buy what they want.
func (c *client) afterTheDraw(ctx context.Context, e *entrant) {
	c.call(ctx, c.stack.Token(e.buyer), 0, func(ctx context.Context, api shopapi.Client) error {
		path := shopapi.SalePath{Sale: e.sale}
		entry, err := shopapi.GetOwnEntry.Call(ctx, api, path)
		switch e.won = e.won || entry.Status == draw.Won; {
		case entry.Status == draw.Won && c.chance(20):
			_, err = api.Cancel(ctx, entry.PurchaseID)
		case entry.Status == draw.Waiting && c.chance(2):
			_, err = shopapi.WithdrawEntry.Call(ctx, api, path)
		}
		return err
	})
	c.call(ctx, c.stack.Token(c.unique("poller-")), 0, func(ctx context.Context, api shopapi.Client) error {
		_, err := api.Buy(ctx, e.sale, "", shopapi.NewPurchase{Variant: e.wish.Variant}, 0)
		return err
	})
}

// judgeDraws waits for the draws to come to rest, and reports what is wrong with them if they do not.
func (r *run) judgeDraws(ctx context.Context) error {
	var breaches []checker.Breach
	err := loop.Until(ctx, watchEvery, patience, func() error {
		stored, err := r.db.ReadDraws(ctx, r.crowd.draws.sales...)
		if breaches = nil; err != nil {
			return err
		}
		r.report.Entries = Counts{}
		if breaches = slices.Concat(stored.Bounds(), stored.Pairs(), stored.Turns(), r.crowd.draws.compare(stored, r.report.Entries)); len(breaches) > 0 {
			return errors.New(breaches[0].Kind)
		}
		return nil
	})
	for _, breach := range breaches {
		r.report.violate(breach.Promise, breach.Kind, "%s", breach.Detail)
		err = nil
	}
	return err
}

// compare checks the entries against what their buyers were told, and counts them by state.
func (d *draws) compare(stored checker.Draws, states Counts) (found []checker.Breach) {
	byBuyer := map[string]checker.Entry{}
	for _, entry := range stored.Entries {
		byBuyer[entry.Buyer] = *entry
		states[entry.State]++
	}
	for _, e := range d.entrants {
		entry := byBuyer[e.buyer]
		var kind string
		switch {
		case len(e.tickets) == 0:
			kind = "an entry was refused"
		case slices.ContainsFunc(e.tickets, func(ticket string) bool { return ticket != entry.Ticket }):
			kind = "an entry is lost, or has another ticket"
		case entry.Variant != e.wish.Variant || entry.Quantity != *e.wish.Quantity || e.won && entry.State != "won":
			kind = "an entry is not what its buyer was told"
		case stored.Drawn[e.sale].Seed == "":
			kind = "a sale has not been drawn"
		case entry.State == "lost" && stored.Drawn[e.sale].Selling:
			kind = "an entry has lost without cause"
		default:
			continue
		}
		found = append(found, checker.Breach{Promise: checker.FairDraw, Kind: kind, Detail: fmt.Sprintf("told %+v; stored %+v", *e, entry)})
	}
	return found
}

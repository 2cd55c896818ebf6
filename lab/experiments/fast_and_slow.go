package experiments

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/lab/fixture"
	"seckill/lab/stage"
	"seckill/seckill-api/shopapi"
)

var fastAndSlow = Experiment{
	Name:  "fast-and-slow",
	Title: "Scripts against people",
	Prediction: `A tenth of 1,000 buyers are scripts, which come the moment that the sale opens. The people come
		later. If the first to come is served first, the scripts get all 100 units. In a draw they get about a
		tenth, though each enters three times, and the units that are cancelled go down the line, not to the fastest.`,
	Story: func(s *stage.Stage) {
		const scripts, people, units = 100, 900, 100
		ctx := s.Context()
		crowd := func(kind string, size int, ask func(buyer string) string) map[string]int {
			answers := fixture.Crowd(size, func(i int) string { return ask(fmt.Sprint(kind, "-", i)) })
			for _, answer := range slices.Sorted(maps.Keys(answers)) {
				s.Say("%d %s are told: %s.", answers[answer], kind, answer)
			}
			return answers
		}
		buy := func(buyer string) string {
			return fixture.Outcome(fixture.Sale{ID: s.Sale(), Stack: s.Rig}.Request(ctx, buyer, "", 30))
		}

		s.Act("First come, first served")
		s.Sell(units)
		crowd("scripts", scripts, buy)
		crowd("people", people, buy)
		s.ExpectDamage("Units that the scripts got", unitsOfScripts(s, units), units)

		s.Act("A draw")
		s.Sell(units, fixture.Draw())
		sale := fixture.Sale{ID: s.Sale(), Stack: s.Rig}
		enter := func(buyer string) string {
			entry, err := sale.Enter(ctx, buyer, shopapi.NewPurchase{})
			s.Check(err)
			return string(entry.Status)
		}
		for range 3 {
			crowd("scripts", scripts, enter)
		}
		crowd("people", people, enter)
		s.Check(sale.DrawNow(ctx))
		share := unitsOfScripts(s, units)
		s.Say("The sale is drawn. The scripts get %d units, and the people %d.", share, units-share)
		// The share has a mean of 10 and a deviation of 2.8, so a fair draw passes this all but once in a hundred million runs.
		s.Expect("the scripts got no more than chance explains", share <= 30, true)

		s.Say("Ten winners cancel, while the scripts try to buy.")
		var cancelling []string
		s.Check(s.OrderDB.Table("orders").Where("sale_id = ?", s.Sale()).Limit(10).Pluck("id", &cancelling).Error)
		for _, order := range cancelling {
			_, err := s.Rig.Operator.CancelAny(ctx, order)
			s.Check(err)
		}
		s.Expect("purchases by scripts that became orders", crowd("scripts", scripts, buy)["ordered"], 0)
		unitsOfScripts(s, units)
		s.Say("The next ten in line have their orders.")
	},
}

// unitsOfScripts waits until the sale has that many unpaid orders, and counts those of scripts.
func unitsOfScripts(s *stage.Stage, orders int) (units int) {
	var buyers []string
	s.Until(fmt.Sprint(orders, " orders"), func() bool {
		return s.Check(s.OrderDB.Table("orders").Where("sale_id = ? AND status = 'unpaid'", s.Sale()).Pluck("buyer", &buyers).Error) && len(buyers) == orders
	})
	for _, buyer := range buyers {
		if strings.HasPrefix(buyer, "script") {
			units++
		}
	}
	return units
}

package experiments

import (
	"bytes"
	"sync"

	"seckill/internal/jsonx"
	"seckill/lab/faults"
	"seckill/lab/stage"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

var stampede = Experiment{
	Name:  "stampede",
	Title: "A rebuild stampede",
	Prediction: `Six buyers arrive while Redis has nothing on their sale. If each request reloads it, the database is
		read six times, and each reload overwrites what the others have sold. With a lock, one process of the
		two reads it once while the other requests wait.`,
	Stack: rig.Options{Instances: map[rig.Role]int{rig.API: 2}},
	Story: func(s *stage.Stage) {
		buyers := []string{"ann", "bo", "cy", "di", "ed", "fay"}

		s.Act("Each request reloads what is missing")
		s.Sell(2)
		s.Begin()
		s.Note("The lab makes sure of the bad timing: each request finds the key missing before any has set it.")
		shop := redisShop{s}
		var reading sync.WaitGroup
		var turn sync.Mutex
		reading.Add(len(buyers))
		stage.AtOnce(buyers, func(buyer string) {
			available := reload(s)
			reading.Done()
			reading.Wait()
			turn.Lock()
			defer turn.Unlock()
			shop.set(available)
			shop.sell(buyer)
		})
		s.ExpectDamage("Orders for the two units", s.End().Orders.Units(), len(buyers))
		s.ExpectDamage("Reads of the whole sale", reloads(s), len(buyers))

		s.Act("One rebuild, under a lock")
		s.Sell(2)
		s.Begin()
		s.WipeRedis()
		outcomes := s.Rush(buyers...)
		s.ExpectUnits(s.End(), 2, 2)
		s.Expect("reads of the whole sale", reloads(s), 1)
		s.Expect("buyers told sold_out by the gate", outcomes["sold_out"], len(buyers)-2)
	},
}

// reload reads what a rebuild reads, and returns the units available.
func reload(s *stage.Stage) (available int64) {
	for row, err := range stockapi.Snapshot.Call(s.Context(), s.Stock(), stockapi.SnapshotQuery{Sale: s.Sale()}) {
		if s.Check(err) && row.Sale != nil {
			available = row.Sale.Available
		}
	}
	return available
}

func reloads(s *stage.Stage) int {
	sale := jsonx.Marshal(s.Sale())
	return len(s.Deliveries(func(call faults.Call) bool { return call.Op == "snapshot" && bytes.Contains(call.Body, sale) }))
}

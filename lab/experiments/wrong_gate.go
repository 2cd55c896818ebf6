package experiments

import (
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var wrongGate = Experiment{
	Name:  "wrong-gate",
	Title: "The database overrules Redis",
	Prediction: `The gate accepts a purchase, but the last unit is gone when the stock service is asked.
		The database has the last word: it refuses, the order service is never asked for an order, and
		the purchase fails as sold out.`,
	Story: func(s *stage.Stage) {
		s.Act("The gate is wrong about the stock")
		s.Sell(1)
		s.Begin()
		onItsWay := s.Trap(stage.Do(rig.Stock))
		ann := s.Buy("ann")
		onItsWay.Await()
		s.Note("The gate has said yes. Meanwhile, someone writes off the last unit by hand, in SQL.")
		s.Check(s.StockDB.Table("sales").Where("id = ?", s.Sale()).Updates(map[string]any{"total": 0, "available": 0}).Error)
		onItsWay.Release()
		outcome := ann.Outcome()
		books := s.End()
		s.ExpectUnits(books, 0, 0)
		s.Expect("ann is told", outcome, "failed: sold_out")
		s.Expect("requests for an order", len(s.Deliveries(stage.Do(rig.Order))), 0)
		s.Expect("holds", books.Holds, "ann failed")
	},
}

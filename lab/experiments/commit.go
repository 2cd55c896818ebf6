package experiments

import (
	"seckill/lab/stage"
	"seckill/orchestrator/dtmapi"
)

var commit = Experiment{
	Name:  "commit",
	Title: "A commit",
	Prediction: `One purchase becomes one transaction across both databases. It ends with a hold in the stock
		database and an order in the order database.`,
	Story: func(s *stage.Stage) {
		s.Act("Ann buys a unit")
		s.Sell(3)
		s.Begin()
		outcome := s.Buy("ann").Outcome()
		status := s.Outcome(s.GID())
		books := s.End()
		s.ExpectUnits(books, 1, 1)
		s.Expect("ann is told", outcome, "ordered")
		s.Expect("DTM's status", status, dtmapi.Succeed)
		s.Expect("holds", books.Holds, "ann held")
		s.Expect("orders", books.Orders, "ann unpaid")
	},
}

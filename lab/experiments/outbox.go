package experiments

import (
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

var outbox = Experiment{
	Name:  "outbox",
	Title: "A cancel, with a crash before the stock hears of it",
	Prediction: `Ann cancels, and the shop dies before it has told the stock service. If the news was only in the
		shop's memory, her unit never comes back. With an outbox, the UPDATE that cancels the order also
		marks it as news to deliver, and the relay delivers it after the restart. Bo then buys the unit.`,
	Story: func(s *stage.Stage) {
		s.Act("Without an outbox")
		s.Sell(1)
		ann := s.Buy("ann")
		ann.Outcome()
		s.Begin()
		s.Check(s.OrderDB.Table("orders").Where("id = ?", ann.ID).Update("status", "cancelled").Error)
		s.Line("shop", "order", "set the status to cancelled (ann)", screen.Plain, "")
		s.Note("The shop stops here, as in a crash, before its call to the stock service.")
		outcome := s.Buy("bo").Outcome()
		s.ExpectUnits(s.End(), 1, 0)
		s.Expect("bo is told", outcome, "sold_out")

		s.Act("With the outbox")
		s.Sell(1)
		ann = s.Buy("ann")
		ann.Outcome()
		s.Begin()
		news := s.Trap(stage.Op(rig.Stock, "move"))
		s.Line("ann", "api", "cancel the order", screen.Plain, "")
		_, err := s.Rig.Buyer("ann").Cancel(s.Context(), ann.ID)
		s.Check(err)
		news.Await()
		s.Kill(rig.API)
		news.Drop()
		s.Rows("Now")
		s.Restart(rig.API)
		s.Delivered(stage.Op(rig.Order, "clear"))
		outcome = s.Buy("bo").Outcome()
		books := s.End()
		s.ExpectUnits(books, 1, 1)
		s.Expect("holds", books.Holds, "ann released, bo held")
		s.Expect("bo is told", outcome, "ordered")
	},
}

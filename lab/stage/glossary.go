package stage

import (
	"regexp"

	"seckill/lab/screen"
)

// Glossary is the words that a stage's output explains when it first uses them.
var Glossary = []screen.Term{
	term("DTM", `DTM`, "the coordinator. It stores a transaction's plan, and calls the services until the plan is all done or all undone."),
	term("saga", `[Ss]agas?`, "a transaction whose steps each commit at once. If one is refused, the earlier ones are undone."),
	term("TCC", `TCC`, "try, confirm, cancel. Every step is first tried, which only reserves. Then all are confirmed, or all are cancelled."),
	term("XA", `XA`, "two-phase commit. Each database prepares its part, and keeps its rows locked until it is told to commit or roll back."),
	term("AT", `AT`, "Seata's automatic transaction. Each step commits at once, with a record of the rows that it changed, from which it can be undone."),
	term("global lock", `global locks?`, "a row in a table of AT's own, which says that another row belongs to an undecided transaction. The database does not enforce it."),
	term("compensate", `compensat\w+`, "undo a step that has committed, by a second write that takes it back."),
	term("hold", `(a|its|the|[Hh]er) hold|holds +none|: hold`, "the stock database's row for one purchase. It keeps the purchase's units from other buyers."),
	term("gate", `gate`, "a sale's counters in Redis. It says yes or no to a buyer at once, before any database is asked."),
	term("settler", `settler`, "the worker in the API that takes accepted purchases from their queue, and runs a transaction for them."),
	term("batch", `batch`, "purchases that share one transaction, to save commits."),
	term("branch", `branch(es)?`, "one service's part in a transaction."),
	term("barrier", `barrier`, "a table in which a service notes each call that it has handled, so that a repeated or late call does no harm."),
	term("relay", `relay`, "the worker in the API that tells the stock service when an order has been paid or has ended."),
	term("idempotency key", `idempotency keys?`, "a name that the buyer's app gives a request, so that the API can tell a repeat from a new one."),
	term("T1", `T1`, "the first transaction of this story. Its real id, the gid, is longer."),
	term("T1.r", `T\d+[.\w]*\.r`, "a name that ends in .r is a rerun: the same purchases in a new transaction, after a rollback that nobody had asked for."),
	term("T1.a and T1.b", `T\d+[.\w]*\.[ab]`, "the two parts of a refused transaction, which run again apart: .a without the purchases at fault, and .b with them alone."),
	term("repeat the undo", `repeat the undo`, `after a rollback, the settler sends each undo once more, because DTM can miss one and
		because the reply says which purchase was refused and why. A repeat changes nothing.`),
}

func term(word, pattern, meaning string) screen.Term {
	return screen.Term{Word: word, Pattern: regexp.MustCompile(`(^|\W|\b)(` + pattern + `)\b`), Meaning: meaning}
}

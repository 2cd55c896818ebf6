package audit

// The kinds of finding. Scripts may rely on them.
const (
	kindLostOrder        = "lost_order"
	kindOrphanHold       = "orphan_hold"
	kindOrderWithoutHold = "order_without_hold"
	kindMismatch         = "mismatch"
	kindWrongCounter     = "wrong_counter"
	kindOverLimit        = "over_limit"
	kindWrongGate        = "wrong_gate"
	kindForceStopped     = "force_stopped"
)

// remedy is what a repair does about a diagnosis.
type remedy int

const (
	needsPerson remedy = iota
	unpark
	conclude
	drop
	release
	restore
	followOrder
	liftDeadline
	recountStock
	recountBuyer
	rebuildGate
)

// diagnosis is one way in which a sale can be damaged.
type diagnosis struct {
	kind, detail, repair string
	remedy               remedy
}

var (
	lostOrder = &diagnosis{kindLostOrder, "the transaction committed, but its order is missing",
		"write the order again from DTM's payload, unless its buyer has reached the limit since", restore}
	lostOldOrder = &diagnosis{kindLostOrder, "an unpaid order is missing, and DTM has purged its transaction",
		"release the hold", release}
	lostPaidOrder = &diagnosis{kindLostOrder, "a paid order is missing, and DTM does not have its transaction",
		"needs a person: the units stay sold; copy the order from a backup", needsPerson}

	notUndone = &diagnosis{kindOrphanHold, "the transaction failed, but not all of it was undone",
		"undo each branch, and put the units back on sale", conclude}
	strayHold = &diagnosis{kindOrphanHold, "a hold or a pending order belongs to no transaction that DTM knows",
		"delete it, and put the units back on sale", drop}

	missingHold = &diagnosis{kindOrderWithoutHold, "an order has no hold",
		"write the hold again if its units are there; if not, restock, or cancel or refund the order", followOrder}

	holdBehind = &diagnosis{kindMismatch, "the hold has missed a step of its order",
		"move the hold on", followOrder}
	wrongSize = &diagnosis{kindMismatch, "the hold and the order differ in size",
		"give the hold the order's size, if the units are there", followOrder}
	lostPayment = &diagnosis{kindMismatch, "the hold is sold, but the order is unpaid: its payment has been lost",
		"keep the order from expiring; a person must then report the payment again", liftDeadline}
	soldTooMuch = &diagnosis{kindMismatch, "the hold has sold units that the order does not show as paid",
		"needs a person: the units stay sold; check the order with the payment provider", needsPerson}

	wrongStock = &diagnosis{kindWrongCounter, "the stock database's counter differs from its holds",
		"set available to the total less the live holds", recountStock}
	oversold = &diagnosis{kindWrongCounter, "the live holds exceed the total",
		"set available to 0; a person must then restock, or cancel or refund orders, and repair again", recountStock}
	wrongBuyerCount = &diagnosis{kindWrongCounter, "the order database's count of a buyer's units differs from their orders",
		"count the buyer's orders again", recountBuyer}
	overLimit = &diagnosis{kindOverLimit, "a buyer's live orders exceed the limit",
		"needs a person: cancel or refund some of the orders, and repair again", needsPerson}

	wrongGate = &diagnosis{kindWrongGate, "the gate differs from the stock database",
		"rebuild the gate", rebuildGate}

	parked = &diagnosis{kindForceStopped, "the transaction was force-stopped, and its purchases are still queued",
		"finish it if buyers can see its orders; else undo it and run its purchases again", unpark}
	stoppedHalfway = &diagnosis{kindForceStopped, "the transaction was force-stopped, and its batch is gone from Redis",
		"finish it if buyers can see its orders; else undo it", conclude}
)

// damage is one case of a diagnosis.
type damage struct {
	*diagnosis
	// pair is set for damage to one purchase. For a buyer's count, only its key's Buyer is.
	pair
	gid       string
	figures   string
	purchases []string
}

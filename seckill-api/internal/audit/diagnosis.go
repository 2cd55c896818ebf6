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
	kindStuck            = "stuck"
	kindStranded         = "stranded"
)

// remedy is what a repair does about a diagnosis.
type remedy int

const (
	needsPerson remedy = iota
	resume
	conclude
	drop
	release
	restore
	followOrder
	liftDeadline
	recountStock
	recountBuyer
	rebuildGate
	dismiss
)

// diagnosis is one way in which a sale can be damaged.
type diagnosis struct {
	kind, detail, repair string
	remedy               remedy
}

const branchRemedies = `restart the API with the branch's new URL, and repair with the branch "moved"; ` +
	`or restart it without the branch, and repair with the branch "gone", which leaves what the branch has done as it is`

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
	wrongSize = &diagnosis{kindMismatch, "the hold and the order differ in size or variant",
		"give the hold the order's size and variant, if the units are there", followOrder}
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
	stranded = &diagnosis{kindStranded, "purchases were admitted, and are in no queue and no database; their buyers may believe that they have an order",
		"put their units back on sale, and forget them, so that their buyers can send them again", dismiss}

	parked = &diagnosis{kindForceStopped, "the transaction was force-stopped, and its purchases are still queued",
		"finish it if buyers can see its orders; else undo it and run its purchases again", resume}
	stoppedAtBranch = &diagnosis{kindForceStopped, "the transaction was force-stopped, and an added branch does not take its undo",
		"needs a person: " + branchRemedies, needsPerson}
	stuckAtBranch = &diagnosis{kindStuck, "a transaction is stuck at an added branch",
		"needs a person: mend the branch, or fail the purchases; or else " + branchRemedies, needsPerson}
	stoppedHalfway = &diagnosis{kindForceStopped, "the transaction was force-stopped, and its batch is gone from Redis",
		"finish it if buyers can see its orders; else undo it", conclude}
)

// damage is one case of a diagnosis.
type damage struct {
	*diagnosis
	// pair is set for damage to one purchase. For a buyer's count, only its key's Buyer is.
	pair
	gid string
	// branch is the key of the added branch that is at fault.
	branch    string
	figures   string
	purchases []string
}

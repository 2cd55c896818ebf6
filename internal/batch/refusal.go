package batch

import "seckill/barrier-sql/barrierapi"

// Refusal is a branch's "no" to a batch. It maps the id of each purchase at fault to a reason:
// a short lower-case code, which the buyer gets to see. A refusal that names nobody is allowed;
// the settler then finds the culprits by running ever smaller parts of the batch.
type Refusal = barrierapi.Refusal

// Reasons that are for the settler and never reach a buyer.
const (
	// Duplicate: another transaction has written the purchase, and its outcome stands.
	Duplicate = "duplicate"
	// Lost: the purchase was still queued when Redis lost its data, and the gate has since been rebuilt without it.
	Lost = "lost"
)

// Refused is the reason of a purchase that a branch refused without giving one.
const Refused = "refused"

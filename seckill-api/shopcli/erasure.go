package shopcli

import "seckill/seckill-api/shopapi"

// Erasure prints how the erasure of a buyer stands.
func (p Printer) Erasure(e shopapi.Erasure) error {
	text := "The buyer is erased. Their orders now belong to " + e.Pseudonym + ".\n"
	if !e.Done {
		text = "The erasure is under way, and finishes by itself. Their orders will belong to " + e.Pseudonym + ".\n"
	}
	if e.PayloadsRemain {
		text += "An unmodified DTM still has their data in its payloads.\n"
	}
	return p.print(e, text)
}

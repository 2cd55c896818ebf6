package barrierapi

import (
	"fmt"
	"strings"
)

const (
	refusedPrefix = "refused: "
	// DTM keeps a refusal's text in a column of 1,024 characters, behind the branch's URL.
	maxReasonBytes = 300
)

// Refusal is a branch's final "no", as opposed to a failure, which is tried again. It maps each item
// at fault, if the payload has many, to a reason. The reason for the whole payload has the empty key.
type Refusal map[string]string

// Reason returns the reason for the whole payload, or "" if the branch gave none.
func (r Refusal) Reason() string { return r[""] }

// Error is also the body of the branch's 409.
func (r Refusal) Error() string {
	if reason := r.Reason(); reason != "" {
		return refusedPrefix + strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "")
	}
	return fmt.Sprintf("refused, naming %d items", len(r))
}

// ParseRefusal reads the body of a 409. A body that Error did not write is a refusal without a reason.
func ParseRefusal(body string) Refusal {
	if reason, found := strings.CutPrefix(body, refusedPrefix); found {
		return Refusal{"": reason}
	}
	return Refusal{}
}

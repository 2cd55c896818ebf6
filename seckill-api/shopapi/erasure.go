package shopapi

import "net/http"

// EraseBuyer answers 202 if the erasure is still under way. It then finishes by itself, also after a crash.
var EraseBuyer = route[BuyerPath, Erasure]("eraseBuyer", "POST /v1/admin/buyers/{buyer}/erase", Admin,
	"Replace a buyer's id with a pseudonym everywhere, and drop their addresses and metadata").answering(http.StatusOK, http.StatusAccepted)

// Erasure is how the erasure of a buyer stands.
type Erasure struct {
	Pseudonym      string `json:"pseudonym" doc:"The buyer that their purchases and orders have from now on."`
	Done           bool   `json:"done"`
	PayloadsRemain bool   `json:"payloads_remain,omitzero" doc:"Set if DTM is an unmodified one, whose stored payloads cannot be edited."`
}

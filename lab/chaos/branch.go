package chaos

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

const (
	// couponKey is the branch's key, in --branch and in a purchase's metadata.
	couponKey = "coupon"
	// The branch refuses a coupon that starts with badCoupon, and answers 500 to a batch that has a poisonCoupon.
	badCoupon, poisonCoupon = "bad-", "poison-"
	badCouponReason         = "coupon_unknown"
)

// manner is how the coupon branch behaves for the time being.
type manner int

const (
	// byTheBook follows docs/branches.md.
	byTheBook manner = iota
	// bareRefusals answers as DTM's own examples do: 409 to refuse, and a 200 to the undo that gives no reason.
	bareRefusals
	// refusesUndos answers 409 to an undo that it has already carried out.
	refusesUndos
	// unreachable cuts every connection before it does anything.
	unreachable
)

// couponBranch is a third service in the transaction. It is written from docs/branches.md alone, as a
// team in another language would write it. The run never kills it, so its books can be in memory.
type couponBranch struct {
	mu     sync.Mutex
	secret string
	manner manner
	// steps is its barrier: what it has heard of each transaction, by gid.
	steps map[string]*branchStep
	// missed is the gids whose first step came while it was unreachable, with one of their sales.
	missed map[string]string
	// strays describes the calls that it should never have got.
	strays []string
}

type branchStep struct {
	tcc, tried, confirmed, undone bool
	// spent is the purchases that the branch has accepted in this transaction, and refusal those that it has not.
	spent   []string
	refusal map[string]string
}

func newCouponBranch() *couponBranch {
	return &couponBranch{steps: map[string]*branchStep{}, missed: map[string]string{}}
}

func (b *couponBranch) locked(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *couponBranch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var purchases batch.Batch
	if jsonx.Read(r.Body, &purchases) != nil {
		panic(http.ErrAbortHandler) // the caller was killed in mid-request
	}
	gid, op := r.URL.Query().Get("gid"), r.URL.Query().Get("op")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inspect(gid, r.Header.Get("Seckill-Branch-Credential"), purchases)
	if b.manner == unreachable {
		if (op == "action" || op == "try") && len(purchases) > 0 {
			b.missed[gid] = purchases[0].Terms.Sale
		}
		panic(http.ErrAbortHandler)
	}
	if b.steps[gid] == nil {
		b.steps[gid] = &branchStep{tcc: r.URL.Query().Get("trans_type") == "tcc"}
	}
	status, reply := http.StatusOK, map[string]any{}
	switch step := b.steps[gid]; op {
	case "action", "try":
		status = step.spend(purchases)
	case "confirm":
		step.confirmed = true
	default:
		if step.undone && b.manner == refusesUndos {
			status = http.StatusConflict
		} else if step.refusal != nil && b.manner != bareRefusals {
			reply["refusal"] = step.refusal
		}
		step.undone, step.spent = true, nil
	}
	w.WriteHeader(status)
	_, _ = w.Write(jsonx.Marshal(reply)) // a lost reply is one of the faults
}

// spend returns the status of the reply to an action or a try.
func (s *branchStep) spend(purchases batch.Batch) int {
	if !s.tried && !s.undone {
		refusal := map[string]string{}
		for _, purchase := range purchases.All() {
			if code := purchase.Metadata[couponKey]; strings.HasPrefix(code, poisonCoupon) {
				return http.StatusInternalServerError
			} else if strings.HasPrefix(code, badCoupon) {
				refusal[purchase.ID] = badCouponReason
			}
		}
		if s.tried = true; len(refusal) > 0 {
			s.refusal = refusal
		} else {
			s.spent = purchases.IDs()
		}
	}
	if s.undone || s.refusal != nil {
		return http.StatusConflict
	}
	return http.StatusOK
}

// inspect notes a call that lacks the documented credential, or that shows the branch a purchase which does not use it.
func (b *couponBranch) inspect(gid, credential string, purchases batch.Batch) {
	mac := hmac.New(sha256.New, []byte(b.secret))
	mac.Write([]byte(gid))
	if credential != hex.EncodeToString(mac.Sum(nil)) {
		b.strays = append(b.strays, "a call for "+gid+" has a wrong credential")
	}
	for lot, purchase := range purchases.All() {
		if _, uses := purchase.Metadata[couponKey]; !uses && !strings.HasPrefix(lot.Terms.Sale, "guarded-") {
			b.strays = append(b.strays, fmt.Sprintf("a call for %s has the purchase %s, with the metadata %q", gid, purchase.ID, purchase.Metadata))
		}
	}
}

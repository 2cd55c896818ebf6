package upgrade_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// coupons is an added branch that follows the release's docs/branches.md. A coupon that starts with "bad"
// is refused. One that names an op, such as "stall confirm", gets 503 for that op until resume.
type coupons struct {
	mu      sync.Mutex
	secret  string
	resumed bool
	// stalled holds the latest gid in which each purchase has been stalled.
	stalled      map[string]string
	transactions map[string]*spending
}

// spending is one transaction's barrier, and the purchases whose coupons it has spent.
type spending struct {
	done, undone bool
	purchases    []string
	refusal      map[string]string
}

func newCoupons() *coupons {
	return &coupons{stalled: map[string]string{}, transactions: map[string]*spending{}}
}

func (c *coupons) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	gid, op := r.URL.Query().Get("gid"), r.URL.Query().Get("op")
	credential := hmac.New(sha256.New, []byte(c.secret))
	credential.Write([]byte(gid))
	var lots []struct {
		Purchases []struct {
			ID       string
			Metadata map[string]string
		}
	}
	if r.Header.Get("Seckill-Branch-Credential") != hex.EncodeToString(credential.Sum(nil)) || json.NewDecoder(r.Body).Decode(&lots) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	codes := map[string]string{}
	for _, lot := range lots {
		for _, purchase := range lot.Purchases {
			if code, has := purchase.Metadata["coupon"]; has {
				codes[purchase.ID] = code
			}
		}
	}
	for id, code := range codes {
		if !c.resumed && strings.HasSuffix(code, "stall "+op) {
			c.stalled[id] = gid
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
	}
	if c.transactions[gid] == nil {
		c.transactions[gid] = &spending{}
	}
	status, reply := c.transactions[gid].apply(op, codes)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *spending) apply(op string, codes map[string]string) (int, object) {
	switch op {
	case "action", "try":
		if !s.done && !s.undone {
			s.spend(codes)
		}
		if s.undone || len(s.refusal) > 0 {
			return http.StatusConflict, object{}
		}
	case "compensate", "cancel":
		if s.undone = true; len(s.refusal) > 0 {
			return http.StatusOK, object{"refusal": s.refusal}
		}
	}
	return http.StatusOK, object{}
}

func (s *spending) spend(codes map[string]string) {
	s.done, s.refusal = true, map[string]string{}
	for id, code := range codes {
		s.purchases = append(s.purchases, id)
		if strings.HasPrefix(code, "bad") {
			s.refusal[id] = "coupon_used"
		}
	}
}

func (c *coupons) trust(secret string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secret = secret
}

func (c *coupons) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resumed = true
}

// stalledIn returns the gid in which a purchase has been stalled, or "".
func (c *coupons) stalledIn(id string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stalled[id]
}

// timesSpent counts the transactions that have spent a purchase's coupon and not given it back.
func (c *coupons) timesSpent(id string) (times int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.transactions {
		if !s.undone && len(s.refusal) == 0 && slices.Contains(s.purchases, id) {
			times++
		}
	}
	return times
}

// Package flow defines the global transactions, and drives each to its outcome through DTM.
// It is a client: it needs nothing from the package that hosts DTM.
package flow

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/dtm-labs/client/dtmcli"
	"github.com/go-resty/resty/v2"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

// branches lists the services that take part, in order. Orders come last because buyers can
// see them: a refusal by any other branch then leaves nothing visible to take back.
func (f *Flows) branches(purchases batch.Batch) []string {
	urls := []string{f.config.Stock}
	for _, key := range slices.Sorted(maps.Keys(f.config.Extra)) {
		if mentions(purchases, key) {
			urls = append(urls, f.config.Extra[key])
		}
	}
	return append(urls, f.config.Orders)
}

// saga hands DTM the whole plan. DTM calls each action in turn, and after a refusal the
// compensations in reverse. There is no timeout: a saga goes forward until a service refuses it.
//
//	stock: hold ──▶ order: create
//	         undo ◀──┘ refused
func (f *Flows) saga(gid string, purchases batch.Batch) error {
	saga := dtmcli.NewSaga(f.config.DTM.URL, gid)
	saga.TransOptions = f.options(gid)
	payload := json.RawMessage(jsonx.Marshal(purchases))
	for _, branch := range f.branches(purchases) {
		saga.Add(branch, branch, payload) // DTM's op parameter tells the action from the compensation
	}
	return saga.Submit()
}

// tcc makes each try itself, and leaves DTM to confirm them all or cancel them all.
//
//	stock: freeze ──▶ order: write unseen ──▶ confirm order, confirm stock
//	          cancel both ◀──┘ refused, or too slow
func (f *Flows) tcc(gid string, purchases batch.Batch) error {
	configure := func(tcc *dtmcli.Tcc) {
		tcc.TransOptions = f.options(gid)
		tcc.TimeoutToFail = tccTimeoutSeconds
	}
	payload := json.RawMessage(jsonx.Marshal(purchases))
	return dtmcli.TccGlobalTransaction2(f.config.DTM.URL, gid, configure, func(tcc *dtmcli.Tcc) (*resty.Response, error) {
		for _, branch := range f.branches(purchases) {
			if _, err := tcc.CallBranch(&payload, branch, branch, branch); err != nil {
				return nil, rollbackReason(branch, err)
			}
		}
		return nil, nil
	})
}

func mentions(purchases batch.Batch, key string) bool {
	for _, purchase := range purchases.All() {
		if _, found := purchase.Metadata[key]; found {
			return true
		}
	}
	return false
}

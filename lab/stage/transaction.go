package stage

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"net/url"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/lab/screen"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/order-svc/orderapi"
	"seckill/stack/rig"
	"seckill/stock-svc/stockapi"
)

// A gid's prefix tells the timeline who is calling.
const labPrefix, plainPrefix = "lab-", "plain-"

// Work is purchases that the lab settles itself, with no gate before them and no settler to put things right afterwards.
type Work struct {
	GID string

	stage     *Stage
	purchases batch.Batch
	started   chan struct{}
}

func (s *Stage) work(prefix string, buyers []string) Work {
	sale, err := stockapi.GetSale.Call(s.ctx, s.Stock(), s.Sale())
	s.Check(err)
	lot := batch.Lot{Terms: sale.Terms(), At: time.Now().UnixMilli()}
	for _, buyer := range buyers {
		lot.Purchases = append(lot.Purchases, batch.Purchase{ID: newID(), Buyer: buyer, Quantity: 1})
	}
	return Work{GID: prefix + newID(), stage: s, purchases: batch.Batch{lot}, started: make(chan struct{})}
}

// Stock is a client of the stock service.
func (s *Stage) Stock() rpc.Client { return rpc.Client{URL: s.Rig.StockURL, Token: s.Rig.StockToken} }

// Plain returns a purchase that no coordinator knows of. Its writes are made one by one, with Call.
func (s *Stage) Plain(buyer string) Work { return s.work(plainPrefix, []string{buyer}) }

// Call sends a service one op of a saga, and reports whether a 200 came back.
func (w Work) Call(role rig.Role, op string) bool {
	branch := w.stage.branch(role)
	query := url.Values{
		"gid": {w.GID}, "trans_type": {string(barrierapi.Saga)}, "branch_id": {"01"}, "op": {op},
		barrierapi.CredentialParameter: {barrierapi.Sign(branch.Secret, w.GID)},
	}
	request, err := http.NewRequestWithContext(w.stage.ctx, http.MethodPost, branch.URL+"?"+query.Encode(), bytes.NewReader(jsonx.Marshal(w.purchases)))
	w.stage.Check(err)
	response, err := (&http.Client{Transport: rpc.Transport, Timeout: rpc.Timeout}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Transact starts one global transaction for a unit to each buyer, and does not wait for it.
// Unlike the settler's sagas, this one may have a timeout, in seconds; 0 means none.
func (s *Stage) Transact(sagaTimeout int64, buyers ...string) Work {
	w := s.work(labPrefix, buyers)
	stock, orders := s.branch(rig.Stock).With(w.purchases), s.branch(rig.Order).With(w.purchases)
	plan := flow.TCC(stock, orders)
	if s.Mode == batch.Saga {
		plan = flow.Saga(stock, orders)
		plan.Timeout, plan.CallTimeout = time.Duration(sagaTimeout)*time.Second, patience
	}
	go func() {
		defer close(w.started)
		if s.ctx.Err() == nil {
			_ = s.flows.Start(s.ctx, w.GID, plan) // an error says nothing about the outcome; Wait asks DTM
		}
	}()
	return w
}

// Wait returns the outcome of a transaction from Transact, once DTM has answered the call that started it.
func (w Work) Wait() dtmapi.Status {
	<-w.started
	return w.stage.Outcome(w.GID)
}

// Status asks DTM where a transaction stands.
func (s *Stage) Status(gid string) dtmapi.Status {
	transaction, err := s.Rig.DTM.Find(s.ctx, gid)
	s.Check(err)
	return transaction.Status
}

// Outcome waits until DTM has finished a transaction.
func (s *Stage) Outcome(gid string) (status dtmapi.Status) {
	s.Until("DTM to finish "+gid, func() bool {
		status = s.Status(gid)
		return status == dtmapi.Succeed || status == dtmapi.Failed
	})
	style := screen.Red
	if status == dtmapi.Succeed {
		style = screen.Green
	}
	s.Line("lab", "DTM", s.name(gid)+": how did it end?", style, string(status))
	return status
}

func (s *Stage) newFlows() *flow.Client {
	return flow.New(flow.Config{DTM: dtmapi.Client{URL: s.Rig.DTMURL, Token: s.Rig.DTMToken}})
}

func (s *Stage) branch(role rig.Role) flow.Branch[batch.Batch] {
	if role == rig.Stock {
		return flow.Branch[batch.Batch]{Name: "stock", URL: s.Rig.StockURL + stockapi.BranchPath, Secret: s.Rig.StockToken}
	}
	return flow.Branch[batch.Batch]{Name: "orders", URL: s.Rig.OrderURL + orderapi.BranchPath, Secret: s.Rig.OrderToken, PointOfNoReturn: true}
}

// newID has the shape of a purchase's id.
func newID() string {
	var id [12]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

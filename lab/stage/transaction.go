package stage

import (
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/dtm-labs/client/dtmcli"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/internal/secret"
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
	response, err := dtmcli.GetRestyClient().R().SetContext(w.stage.ctx).SetBody(jsonx.Marshal(w.purchases)).SetHeaders(w.credential()).
		SetQueryParams(map[string]string{"gid": w.GID, "trans_type": string(batch.Saga), "branch_id": "01", "op": op}).
		Post(w.stage.branchURL(role))
	return err == nil && response.StatusCode() == http.StatusOK
}

// Transact starts one global transaction for a unit to each buyer, and does not wait for it.
// Unlike the settler's sagas, this one may have a timeout, in seconds; 0 means none.
func (s *Stage) Transact(sagaTimeout int64, buyers ...string) Work {
	w := s.work(labPrefix, buyers)
	stock, orders := s.branchURL(rig.Stock), s.branchURL(rig.Order)
	start := func() error { return s.flows.Start(w.GID, w.purchases) }
	if s.Mode == batch.Saga {
		saga := dtmcli.NewSaga(s.Rig.DTMURL, w.GID).Add(stock, stock, w.purchases).Add(orders, orders, w.purchases)
		saga.TransOptions = dtmcli.TransOptions{WaitResult: true, TimeoutToFail: sagaTimeout, RequestTimeout: int64(patience.Seconds()), BranchHeaders: w.credential()}
		start = func() error { // with a RequestTimeout, saga.Submit would use another client, which lacks the token
			_, err := dtmcli.GetRestyClient().R().SetContext(s.ctx).SetBody(saga).Post(s.Rig.DTMURL + "/submit")
			return err
		}
	}
	go func() {
		defer close(w.started)
		if s.ctx.Err() == nil {
			_ = start() // an error says nothing about the outcome; Wait asks DTM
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

// newFlows also gives dtmcli's one client its timeouts and DTM's token.
func (s *Stage) newFlows() *flow.Flows {
	return flow.New(flow.Config{
		DTM:   dtmapi.Client{URL: s.Rig.DTMURL, Token: s.Rig.DTMToken},
		Stock: s.branchURL(rig.Stock), Orders: s.branchURL(rig.Order), BranchSecret: s.branchSecret(),
	})
}

func (s *Stage) branchURL(role rig.Role) string {
	if role == rig.Stock {
		return s.Rig.StockURL + stockapi.BranchPath
	}
	return s.Rig.OrderURL + orderapi.BranchPath
}

func (s *Stage) branchSecret() secret.Pair { return secret.Pair{Current: s.Rig.BranchSecret} }

func (w Work) credential() map[string]string {
	return map[string]string{barrierapi.CredentialHeader: w.stage.branchSecret().Sign(w.GID)}
}

// newID has the shape of a purchase's id.
func newID() string {
	var id [12]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

package purchase

import (
	"context"
	"errors"
	"strings"

	"seckill/internal/batch"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// Config says where DTM and the branches are.
type Config struct {
	DTM dtmapi.Client
	// The token of each of these two services also signs the credentials for its branch.
	Stock, Orders rpc.Client
	// Added maps the key of each added branch to its URL, and BranchSecret signs their credentials.
	Added        map[string]string
	BranchSecret secret.Pair
}

// Transactions runs batches of purchases as global transactions. Its methods are those of flow.Client.
type Transactions struct {
	config        Config
	flows         *flow.Client
	stock, orders flow.Branch[batch.Batch]
}

// New returns the transactions of one shop.
func New(config Config) *Transactions {
	at := func(service rpc.Client, path string) string { return strings.TrimSuffix(service.URL, "/") + path }
	return &Transactions{
		config: config,
		flows:  flow.New(flow.Config{DTM: config.DTM, BranchSecret: config.BranchSecret.Current}),
		stock:  flow.Branch[batch.Batch]{Name: Stock, URL: at(config.Stock, stockapi.BranchPath), Secret: config.Stock.Token},
		orders: flow.Branch[batch.Batch]{Name: Orders, URL: at(config.Orders, orderapi.BranchPath), Secret: config.Orders.Token, PointOfNoReturn: true},
	}
}

// Start runs a new gid, and returns nil only after a commit.
func (t *Transactions) Start(ctx context.Context, gid string, purchases batch.Batch) error {
	return t.flows.Start(ctx, gid, t.plan(purchases))
}

// Advance moves a gid on from wherever it stands. A gid must always come with the same purchases.
func (t *Transactions) Advance(ctx context.Context, gid string, purchases batch.Batch, amendments ...flow.Amendment) (flow.Outcome, error) {
	old := false
	notice := func(step *flow.Step) { old = old || step.Name == "" }
	outcome, err := t.flows.Advance(ctx, gid, t.plan(purchases), append([]flow.Amendment{notice, t.restore}, amendments...)...)
	if _, unfinished := errors.AsType[*flow.UnfinishedError](err); unfinished && old {
		err = errors.Join(err, t.vouch(ctx, gid))
	}
	return outcome, err
}

// Known reports whether DTM has a record of the gid.
func (t *Transactions) Known(ctx context.Context, gid string) (bool, error) {
	return t.flows.Known(ctx, gid)
}

// Stop makes DTM give up an unfinished gid, which Conclude then ends.
func (t *Transactions) Stop(ctx context.Context, gid string) error { return t.flows.Stop(ctx, gid) }

// Conclude undoes a gid that DTM has given up or, if buyers can see its orders, finishes it.
func (t *Transactions) Conclude(ctx context.Context, gid string, amendments ...flow.Amendment) (flow.Outcome, error) {
	return t.flows.Conclude(ctx, gid, append([]flow.Amendment{t.restore}, amendments...)...)
}

// restore gives the stock and order steps of a stored transaction today's URLs and secrets.
func (t *Transactions) restore(step *flow.Step) {
	if step.Name == "" {
		step.Name = t.nameByURL(step.URL)
	}
	for _, own := range []flow.Branch[batch.Batch]{t.stock, t.orders} {
		if step.Name == own.Name {
			step.URL, step.Secret, step.PointOfNoReturn = own.URL, own.Secret, own.PointOfNoReturn
		}
	}
}

// Remedy is the amendment for an operator's answer to added branches that do not take their undo.
func (t *Transactions) Remedy(remedy batch.Remedy) flow.Amendment {
	return func(step *flow.Step) {
		key, isAdded := AddedKey(step.Name)
		url, isSet := t.config.Added[key]
		switch {
		case isAdded && remedy == batch.BranchMoved && isSet:
			step.URL = url
		// A branch that still has the same URL is not gone, and a transaction may have both kinds.
		case isAdded && remedy == batch.BranchGone && (!isSet || url != step.URL):
			flow.Skip(step.Name)(step)
		}
	}
}

// MissingBranch returns the key of a branch that a sale in the batch requires, and that this process has no URL for.
func (t *Transactions) MissingBranch(purchases batch.Batch) (key string, isMissing bool) {
	for _, lot := range purchases {
		for _, key := range lot.Terms.Branches {
			if _, isSet := t.config.Added[key]; !isSet {
				return key, true
			}
		}
	}
	return "", false
}

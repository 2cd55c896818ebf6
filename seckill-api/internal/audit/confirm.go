package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// confirmPairs sorts the suspects into damage, work in flight, and those that have moved on.
func (in *inspection) confirmPairs(ctx context.Context) error {
	confirmed, changed, err := in.confirm(ctx, in.suspects)
	in.moving = in.moving || len(confirmed) < len(in.suspects) || len(changed) > 0
	// After a loss of Redis's data, orphans are the reconciler's work until it has cleared the new gate's mark.
	_, hasTried := in.stubbornOrphans.Load(in.sale.ID)
	reconcilerDue := in.before.Orphans != "" && !hasTried || !in.before.Ready && !in.Gates.Sales.Retired(in.sale)
	for _, s := range confirmed {
		switch diagnosis := s.diagnose(); {
		case s.fate == settling:
			in.moving = true
		case s.fate == running || reconcilerDue && diagnosis.kind == kindOrphanHold && s.hold.State.Live():
			in.inFlight[s.halfDone()] = true
		default:
			in.damage = append(in.damage, s.damage())
		}
	}
	in.suspects = nil
	return err
}

func (s suspect) damage() damage {
	return damage{diagnosis: s.diagnose(), pair: s.pair, gid: cmp.Or(s.halfDone(), s.order.GID), purchases: []string{s.key.ID}}
}

// confirm reads the suspects twice, and asks about their transactions in between. Orders only move
// forward, so a pair that is the same both times really stood so at one moment; and it still did
// after its transaction had met its fate. Suspects that now agree are dropped.
func (in *inspection) confirm(ctx context.Context, suspects []suspect) (confirmed, changed []suspect, _ error) {
	first, err := in.reread(ctx, suspects)
	if err != nil {
		return nil, nil, err
	}
	first = slices.DeleteFunc(first, suspect.agrees)
	if err := in.learnFates(ctx, first); err != nil {
		return nil, nil, err
	}
	erasing, err := in.buyersBeingErased(ctx, first)
	if err != nil {
		return nil, nil, err
	}
	second, err := in.reread(ctx, first)
	for i, again := range second {
		if again.pair == first[i].pair && !erasing[again.key.Buyer] {
			confirmed = append(confirmed, first[i])
		} else if !again.agrees() {
			changed = append(changed, again)
		}
	}
	return confirmed, changed, err
}

// buyersBeingErased has both names of each. Halfway through an erasure, a hold has the pseudonym and its order does not.
func (in *inspection) buyersBeingErased(ctx context.Context, suspects []suspect) (map[string]bool, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	erasures, err := orderapi.ListErasures.Call(ctx, in.Orders, rpc.None{})
	names := map[string]bool{}
	for _, erasure := range erasures {
		names[erasure.Buyer], names[erasure.Pseudonym] = true, true
	}
	return names, err
}

// reread reads each order before its hold.
func (in *inspection) reread(ctx context.Context, suspects []suspect) (fresh []suspect, _ error) {
	for chunk := range slices.Chunk(suspects, keysPerCall) {
		ids, keys, pairs := make([]string, len(chunk)), make([]stockapi.Key, len(chunk)), map[stockapi.Key]*pair{}
		for i, s := range chunk {
			ids[i], keys[i], pairs[s.key] = s.key.ID, s.key, &pair{key: s.key}
		}
		orders, err := orderapi.FindLines.Call(ctx, in.Orders, ids)
		if err != nil {
			return nil, err
		}
		holds, err := stockapi.FindHolds.Call(ctx, in.Stock, keys)
		if err != nil {
			return nil, err
		}
		for _, order := range orders {
			if p := pairs[stockapi.Key{SaleID: order.SaleID, Buyer: order.Buyer, ID: order.ID}]; p != nil {
				p.order = order
			}
		}
		for _, hold := range holds {
			pairs[hold.Key].hold = hold
		}
		for _, key := range keys {
			fresh = append(fresh, suspect{pair: *pairs[key]})
		}
	}
	return fresh, nil
}

// learnFates asks Redis before DTM. A batch is open from before its transaction until that has been concluded.
func (in *inspection) learnFates(ctx context.Context, suspects []suspect) error {
	byGID := map[string][]*suspect{}
	for i := range suspects {
		if gid := suspects[i].halfDone(); gid != "" {
			byGID[gid] = append(byGID[gid], &suspects[i])
		}
	}
	if len(byGID) == 0 {
		return nil
	}
	open, err := in.Gates.Queue.BatchesOf(ctx, in.sale.ID)
	if err != nil {
		return err
	}
	for _, gid := range slices.Sorted(maps.Keys(byGID)) {
		ending, members := settling, []string(nil)
		if !slices.ContainsFunc(open, func(b gate.Batch) bool { return b.GID == gid }) {
			transaction, purchases, err := in.lookUp(ctx, gid)
			if err != nil {
				return problem.New(problem.Unavailable, "only DTM can tell how transaction %s ended, and it does not answer: %v", gid, err)
			}
			ending, members = fateOf(transaction), purchases.IDs()
		}
		for _, s := range byGID[gid] {
			switch {
			case ending == unknown && time.Since(time.UnixMilli(s.hold.At)) > in.Retention:
				s.fate = forgotten
			case ending == settling || ending == running || slices.Contains(members, s.key.ID):
				s.fate = ending
			}
		}
	}
	return nil
}

func fateOf(transaction dtmapi.Transaction) fate {
	switch {
	case transaction.Status == dtmapi.Unknown:
		return unknown
	case transaction.Status == dtmapi.Succeed:
		return committed
	case transaction.ForceStopped():
		return stopped
	case transaction.Status == dtmapi.Failed:
		return rolledBack
	}
	return running
}

// lookUp reads a transaction and its purchases from DTM. The stock step comes first, and has them all.
func (a *Auditor) lookUp(ctx context.Context, gid string) (_ dtmapi.Transaction, purchases batch.Batch, _ error) {
	detail, err := a.DTM.Query(ctx, gid)
	if err == nil && len(detail.Ops) > 0 {
		if err = jsonx.Unmarshal(detail.Ops[0].Payload, &purchases); err != nil {
			err = fmt.Errorf("read the payload of %s: %w", gid, err)
		}
	}
	return detail.Transaction, purchases, err
}

package faults

import (
	"net/http"
	"time"

	"seckill/stack/rig"
)

// wire carries the calls to one role, each with the fault that the rule picks.
type wire struct {
	*Proxy
	role rig.Role
}

func (w wire) RoundTrip(request *http.Request) (*http.Response, error) {
	call, err := readCall(w.role, request)
	if err != nil {
		return nil, err
	}
	delivery := Delivery{Call: call, Arrived: time.Now()}
	fault := (*w.rule.Load())(call)
	delivery.Fault = fault
	for _, after := range fault.Repeats {
		w.detach(Delivery{Call: call, Copy: true, Arrived: delivery.Arrived, Fault: Fault{Delay: after}})
	}
	if fault.Overtake {
		w.detach(delivery)
		return nil, errCut
	}
	ctx := request.Context()
	if fault.Delay > 0 || fault.Hold != nil || ctx.Err() != nil {
		ctx = w.life
	}
	response, err := w.deliver(ctx, delivery)
	if !w.wait(0, fault.HoldReply) || fault.DropReply {
		discard(response, err)
		return nil, errCut
	}
	return response, err
}

// detach delivers a request whose reply goes to nobody.
func (w wire) detach(delivery Delivery) {
	w.pending.Add(1)
	go func() {
		defer w.pending.Add(-1)
		discard(w.deliver(w.life, delivery))
	}()
}

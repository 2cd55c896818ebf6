package patterns_test

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"time"

	"seckill/lab/bank"
)

const callersEach, pause = 3, 30 * time.Millisecond

// patterns leaves out the control.
var patterns = bank.Patterns[1:]

// serveBank is the program of a bank's process.
func serveBank(ctx context.Context, w world, side bank.Side) error {
	opened, err := bank.Open(ctx, w.Config, side)
	if err != nil {
		return err
	}
	service, err := opened.Serve(ctx)
	if err != nil {
		return err
	}
	_ = os.Remove(w.Sockets[side]) // a killed process leaves its socket behind
	listener, err := net.Listen("unix", w.Sockets[side])
	if err != nil {
		return err
	}
	return http.Serve(listener, service)
}

// sendTransfers is the program of the caller's process. It runs until it is killed, and never takes a transfer up again.
func sendTransfers(ctx context.Context, w world) error {
	east, err := bank.Open(ctx, w.Config, bank.East)
	if err != nil {
		return err
	}
	caller := bank.NewCaller(w.Config, east)
	for i, pattern := range bank.Patterns {
		for j := range callersEach {
			go func() {
				random := mathrand.New(mathrand.NewPCG(w.Seed, uint64(i*callersEach+j)))
				for ; ; time.Sleep(pause) {
					_, _ = caller.Send(ctx, bank.Transfer{
						ID: rand.Text(), Pattern: pattern, Account: 1 + random.IntN(accounts), Amount: 1 + random.Int64N(99), Unwanted: random.IntN(4) == 0,
					})
				}
			}()
		}
	}
	select {}
}

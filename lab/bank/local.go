package bank

import (
	"context"
	"net/http/httptest"
)

// Local is both banks, served on loopback by this process, and a caller.
type Local struct {
	Pair
	Caller
	Config Config

	servers []*httptest.Server
}

// StartLocal opens count accounts for each pattern in both banks. It sets the URLs in config itself.
// front gets a bank's own URL, and returns the one that is to be called.
func StartLocal(ctx context.Context, config Config, count int, balance int64, front func(Side, string) string) (*Local, error) {
	l := &Local{Config: config}
	for _, side := range []Side{East, West} {
		url, err := l.start(ctx, side, count, balance)
		if err != nil {
			l.Close()
			return nil, err
		}
		l.Config.URLs[side] = front(side, url)
	}
	l.Caller = NewCaller(l.Config, l.Pair[East])
	return l, nil
}

func (l *Local) start(ctx context.Context, side Side, count int, balance int64) (url string, err error) {
	if l.Pair[side], err = Open(ctx, l.Config, side); err != nil {
		return "", err
	}
	if err := l.Pair[side].OpenAccounts(ctx, count, balance); err != nil {
		return "", err
	}
	service, err := l.Pair[side].Serve(ctx)
	if err != nil {
		return "", err
	}
	server := httptest.NewServer(service)
	l.servers = append(l.servers, server)
	return server.URL, nil
}

// Close stops both banks. It does not wait for their calls, which may be waiting for a lock.
func (l *Local) Close() {
	for _, server := range l.servers {
		_ = server.Config.Close() // fails only if it is closed already
	}
	for _, b := range l.Pair {
		if b != nil {
			b.Close()
		}
	}
}

// Package rig runs a throw-away stack of real seckill processes, for the demo, the lab, the benchmarks and the tests.
package rig

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/gatefault"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
	"seckill/stack/servers"
	"seckill/stack/settings"
	"seckill/stack/statefile"
)

const tokenLifetime = 24 * time.Hour

// Rig is a running stack.
type Rig struct {
	// Settings holds URL, RedisURL, RedisPrefix, the DSNs and the secrets. Its URLs are the ones that the roles were given.
	settings.Settings
	ConsoleURL string
	// Operator and Payments call the API with those tokens. DTM goes past any proxy.
	Operator, Payments shopapi.Client
	DTM                dtmapi.Client
	// MySQL and Redis are nil unless the servers are private. With replicas, they are the servers that were first to take the writes.
	MySQL *servers.MySQL
	Redis *servers.Redis
	// Gates damages the gates in Redis.
	Gates *gatefault.Gates
	// ReplicatedMySQL and ReplicatedRedis are nil unless Options asks for them.
	ReplicatedMySQL *servers.ReplicatedMySQL
	ReplicatedRedis *servers.ReplicatedRedis

	options   Options
	instances []*Instance
	direct    map[Role]string
	cleanups  []func()
}

// Start returns once every role answers.
func Start(ctx context.Context, options Options) (*Rig, error) {
	r := &Rig{options: options, direct: map[Role]string{}}
	for _, step := range []func(context.Context) error{r.prepareDir, r.prepareData, r.layOut, r.startAll, r.openGates} {
		if err := step(ctx); err != nil {
			r.Close()
			return nil, err
		}
	}
	r.ConsoleURL = r.direct[Console]
	r.makeClients()
	if direct, runs := r.direct[Orchestrator]; runs {
		r.DTM.URL = direct + settings.DTMPath
	}
	return r, nil
}

// Attach gives the clients of a rig to a stack that was started in some other way. The rig has no processes or servers.
func Attach(running settings.Settings) *Rig {
	r := &Rig{Settings: running}
	r.makeClients()
	return r
}

func (r *Rig) makeClients() {
	r.Operator = shopapi.Client{URL: r.URL, Token: r.OperatorToken}
	r.Payments = r.Operator.As(r.PaymentToken)
	r.DTM = dtmapi.Client{URL: r.DTMURL, Token: r.DTMToken}
}

// Close kills every process of the rig, and removes a temporary directory.
func (r *Rig) Close() {
	for _, instance := range r.instances {
		instance.Kill()
	}
	for len(r.cleanups) > 0 {
		last := len(r.cleanups) - 1
		r.cleanups[last]()
		r.cleanups = r.cleanups[:last]
	}
}

// Token returns a JWT for buyer.
func (r *Rig) Token(buyer string) string { return buyertoken.Sign(r.JWTSecret, buyer, tokenLifetime) }

// Buyer returns a client that acts as buyer.
func (r *Rig) Buyer(buyer string) shopapi.Client { return r.Operator.As(r.Token(buyer)) }

// DirectURL returns role's URL, with no path and past any proxy.
func (r *Rig) DirectURL(role Role) string { return r.direct[role] }

// Env returns our own environment with what `seckill env` would print, for running commands against the rig.
func (r *Rig) Env() []string {
	variables := r.Shared()
	variables["SECKILL_CONSOLE_URL"] = r.ConsoleURL
	return Environment(variables)
}

func (r *Rig) prepareDir(context.Context) (err error) {
	if r.options.Binary == "" {
		if r.options.Binary, err = os.Executable(); err != nil {
			return err
		}
	}
	if r.Dir = r.options.Dir; r.Dir != "" {
		return os.MkdirAll(r.Dir, 0o700)
	}
	r.Dir, err = os.MkdirTemp("", "seckill-rig-")
	r.cleanups = append(r.cleanups, func() { _ = os.RemoveAll(r.Dir) })
	return err
}

func (r *Rig) prepareData(ctx context.Context) (err error) {
	r.Take(r.options.Settings)
	found := r.options.Servers
	if found == nil {
		found = &servers.Addresses{}
		if err := r.startServers(ctx, found); err != nil {
			return err
		}
	}
	name := "rig" + statefile.NewSecret()[:10]
	r.RedisURL, r.RedisPrefix = cmp.Or(r.RedisURL, found.RedisURL), cmp.Or(r.RedisPrefix, name)
	for database, dsn := range r.Databases() {
		if *dsn == "" {
			if *dsn, err = found.MySQL.CreateDatabase(ctx, name+"_"+database, statefile.NewSecret()); err != nil {
				return err
			}
		}
	}
	return r.Fill(func(string) (string, error) { return statefile.NewSecret(), nil })
}

func (r *Rig) startAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, instance := range r.instances {
		group.Go(func() error { return instance.Start(ctx) })
	}
	return group.Wait()
}

func (r *Rig) openGates(context.Context) (err error) {
	if r.Gates, err = gatefault.Open(r.RedisURL, r.RedisPrefix); err == nil {
		r.cleanups = append(r.cleanups, r.Gates.Close)
	}
	return err
}

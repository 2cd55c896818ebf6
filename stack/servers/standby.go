package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"

	"seckill/internal/loop"
	"seckill/stack/forward"
	"seckill/stack/statefile"
)

// ReplicatedMySQL is two MariaDB servers that replicate each other, behind one address.
// The primary takes the writes, and the other is read-only.
type ReplicatedMySQL struct {
	// Admin leads each new connection to whichever server is the primary.
	Admin Admin

	nodes       []*MySQL
	switchovers atomic.Int64
	front       net.Listener
}

// StartReplicatedMySQL starts both servers in folders of options.Dir.
func StartReplicatedMySQL(ctx context.Context, options Options) (*ReplicatedMySQL, error) {
	group := &ReplicatedMySQL{}
	if err := group.start(ctx, options); err != nil {
		group.Kill()
		return nil, err
	}
	return group, nil
}

func (g *ReplicatedMySQL) start(ctx context.Context, options Options) (err error) {
	options.Password = cmp.Or(options.Password, statefile.NewSecret())
	for id := 1; id <= 2; id++ {
		own := options.In(fmt.Sprint("node-", id))
		own.Args = slices.Concat(own.Args, []string{
			"--log-bin=binlog", "--relay-log=relay", "--sync-binlog=1", "--binlog-format=ROW", fmt.Sprint("--server-id=", id), fmt.Sprint("--gtid-domain-id=", id),
		})
		node, err := StartMySQL(ctx, own)
		if err != nil {
			return err
		}
		g.nodes = append(g.nodes, node)
	}
	const follow = "CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT=%d, MASTER_USER='admin', MASTER_PASSWORD='%s', MASTER_USE_GTID=slave_pos, MASTER_CONNECT_RETRY=1"
	for n, node := range g.nodes {
		if err := node.Admin.Exec(ctx, fmt.Sprintf(follow, g.nodes[1-n].port, options.Password), "START SLAVE"); err != nil {
			return err
		}
	}
	g.front, err = forward.Listen(ctx, func() (net.Conn, error) { return net.Dial("tcp", statefile.Loopback(g.Primary().port)) })
	if err != nil {
		return err
	}
	g.Admin = adminAt(g.front.Addr().String(), options.Password)
	return g.standby().Admin.Exec(ctx, "SET GLOBAL read_only = ON")
}

// Primary returns the server that takes the writes.
func (g *ReplicatedMySQL) Primary() *MySQL { return g.nodes[g.switchovers.Load()%2] }

func (g *ReplicatedMySQL) standby() *MySQL { return g.nodes[1-g.switchovers.Load()%2] }

// SwitchOver swaps the servers' parts, and loses no commit. The old primary stays up, read-only,
// and keeps the connections that it has. Calls must not overlap.
func (g *ReplicatedMySQL) SwitchOver(ctx context.Context) error {
	old, next := g.Primary().Admin, g.standby().Admin
	if err := old.Exec(ctx, "SET GLOBAL read_only = ON"); err != nil {
		return err
	}
	position, err := old.Value(ctx, "SELECT @@gtid_binlog_pos")
	if err != nil {
		return err
	}
	err = loop.Await(ctx, "the standby to catch up", poll, patience, func() bool {
		waited, _ := next.Value(ctx, "SELECT MASTER_GTID_WAIT(?, 1)", position)
		return waited == "0"
	})
	if err != nil {
		return errors.Join(err, old.Exec(context.WithoutCancel(ctx), "SET GLOBAL read_only = OFF"))
	}
	g.switchovers.Add(1)
	return next.Exec(ctx, "SET GLOBAL read_only = OFF")
}

// Kill ends both servers.
func (g *ReplicatedMySQL) Kill() {
	if g.front != nil {
		_ = g.front.Close()
	}
	for _, node := range g.nodes {
		node.Kill()
	}
}

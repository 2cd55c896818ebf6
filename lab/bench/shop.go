package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/sqldb"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
	"seckill/stack/rig"
	"seckill/stack/statefile"
)

const (
	crowd = 256 // connections
	// Tokens are signed ahead for this many requests a second, so that the load does not pay for it.
	tokensPerSecond = 40_000
	plenty          = 1_000_000_000
	poll            = 10 * time.Millisecond
)

var jwtSecret = statefile.NewSecret()

// shop is a running stack, with the steps that the sections share.
type shop struct {
	*rig.Rig
	bench  *bench
	orders *gorm.DB
}

// withShop runs work on a fresh stack, whose settings differ from the defaults by those given.
func (b *bench) withShop(ctx context.Context, changes rig.Options, work func(*shop) error) error {
	b.signTokens(int(b.Duration.Seconds() * tokensPerSecond))
	options := b.Rig
	options.Apart, options.Settings = changes.Apart, map[string]string{"SECKILL_JWT_SECRET": jwtSecret}
	options.ReplicateRedis = changes.ReplicateRedis
	maps.Copy(options.Settings, changes.Settings)
	stack, err := rig.Start(ctx, options)
	if err != nil {
		return err
	}
	defer stack.Close()
	orders, err := sqldb.Open(stack.OrderDSN)
	if err != nil {
		return err
	}
	defer func() { _ = sqldb.Close(orders) }()
	return work(&shop{Rig: stack, bench: b, orders: orders})
}

func (b *bench) signTokens(count int) {
	for i := len(b.tokens); i < count; i++ {
		b.tokens = append(b.tokens, sign(i))
	}
}

func sign(i int) string { return buyertoken.Sign(jwtSecret, buyerName(i), 24*time.Hour) }

// buyerName scatters the buyers, as real ids are: names in order would flatter the indexes.
func buyerName(i int) string {
	sum := sha256.Sum256([]byte(strconv.Itoa(i)))
	return "user-" + hex.EncodeToString(sum[:6])
}

func (b *bench) token(i int) string {
	if i < len(b.tokens) {
		return b.tokens[i]
	}
	return sign(i)
}

func (s *shop) createSale(ctx context.Context, sale string, mode batch.Mode, stock int64) error {
	_, err := fixture.Open(ctx, s.Rig, sale, mode, stock, func(terms *shopapi.NewSale) { terms.PayWithinSeconds = new(3600) })
	return err
}

// purchase is buyer i's request, with an idempotency key.
func (s *shop) purchase(sale string, i int) request {
	token := s.bench.token(i)
	return request{method: http.MethodPost, path: "/v1/sales/" + sale + "/purchases", token: token, key: token[len(token)-22:]}
}

// rush is the crowd at full speed, each request from a new buyer, spread over the sales.
func (s *shop) rush(sales ...string) load {
	return load{url: s.URL, connections: crowd, duration: s.bench.Duration, request: func(i int) request { return s.purchase(sales[i%len(sales)], i) }}
}

// sold is the result of a load of purchases.
type sold struct {
	replies
	orders, refused int
	took            time.Duration
	perSecond       float64
	// memory is the serving process's peak, before the audit.
	memory string
}

// sell runs a load, and stops the clock when its last order is stored. Then it checks what was sold.
func (s *shop) sell(ctx context.Context, purchases load, sales ...string) (result sold, err error) {
	if result, err = s.sellUnaudited(ctx, purchases, sales...); err != nil {
		return result, err
	}
	for _, sale := range sales {
		if err := s.audit(ctx, sale); err != nil {
			return result, err
		}
	}
	return result, nil
}

func (s *shop) sellUnaudited(ctx context.Context, purchases load, sales ...string) (sold, error) {
	return s.sellAfter(ctx, 0, purchases, sales...)
}

// sellAfter is for sales that have some orders from earlier loads.
func (s *shop) sellAfter(ctx context.Context, earlier int, purchases load, sales ...string) (result sold, err error) {
	if result.replies, err = purchases.run(ctx); err != nil {
		return result, err
	}
	result.orders = result.statuses[http.StatusAccepted]
	result.refused = len(result.latencies) - result.orders
	for drained := false; !drained; {
		if drained, err = s.Gates.Drained(ctx); err == nil && !drained {
			err = loop.Sleep(ctx, poll)
		}
		if err != nil {
			return result, err
		}
	}
	result.took = time.Since(result.began)
	result.perSecond, result.memory = float64(result.orders)/result.took.Seconds(), s.peakMemory()
	var stored int64
	err = s.orders.WithContext(ctx).Table("orders").Where("sale_id IN ? AND status <> 'pending'", sales).Count(&stored).Error
	if err == nil && stored != int64(earlier+result.orders) {
		err = fmt.Errorf("%d purchases were admitted, and %d orders stored", earlier+result.orders, stored)
	}
	return result, err
}

func (s *shop) until(ctx context.Context, done func(shopapi.Stats) bool, sales ...string) error {
	for len(sales) > 0 {
		stats, err := s.Operator.Stats(ctx, sales[0])
		if err == nil && done(stats) {
			sales = sales[1:]
			continue
		}
		if err != nil || loop.Sleep(ctx, poll) != nil {
			return fmt.Errorf("wait for %s: %w", sales[0], cmp.Or(err, ctx.Err()))
		}
	}
	return nil
}

func (s *shop) audit(ctx context.Context, sale string) error {
	for {
		audit, err := s.Operator.Audit(ctx, sale)
		if err == nil && !audit.Consistent {
			err = fmt.Errorf("the audit of %s is not clean: %+v", sale, audit.Problems)
		}
		if err != nil || audit.Settled {
			return err
		}
		if err := loop.Sleep(ctx, 10*poll); err != nil {
			return err
		}
	}
}

func (s *shop) peakMemory() string {
	process, err := procfs.NewProc(s.Process(rig.API).PID())
	if err != nil {
		return "unknown"
	}
	status, err := process.NewStatus()
	if err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%d MB", status.VmHWM/1_000_000)
}

func (r sold) String() string {
	return fmt.Sprintf("%s orders/s (%s orders, %s refused)", whole(r.perSecond), whole(r.orders), whole(r.refused))
}

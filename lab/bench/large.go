package bench

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/stack/rig"
)

const (
	smallSale = 1000
	largeSale = 1_000_000
	pageReads = 30
)

// large times the same work with few orders stored and with many.
func (b *bench) large(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	for _, size := range []int{b.scaled(smallSale), b.scaled(largeSale)} {
		b.signTokens(size)
		err := b.withShop(ctx, rig.Options{}, func(s *shop) error {
			b.row("with "+whole(size)+" orders stored", "")
			if err := s.fill(ctx, "big", size); err != nil {
				return err
			}
			if err := s.createSale(ctx, "next", batch.Saga, plenty); err != nil {
				return err
			}
			if err := s.timePages(ctx); err != nil {
				return err
			}
			if size > smallSale {
				next, err := s.sell(ctx, s.rush("next"), "next")
				if err != nil {
					return err
				}
				b.row("  another hot sale", "%s; %.2f of the first", next, next.perSecond/peak)
			}
			return s.timeWholeSale(ctx, size)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shop) timePages(ctx context.Context) error {
	buyer := buyerName(0)
	for _, path := range []string{
		"/orders", "/orders?sale=big", "/orders?status=unpaid", "/orders?status=paid", "/orders?sale=big&status=paid",
		"/orders?buyer=" + buyer, "/sales/big/purchases?buyer=" + buyer, "/payments?status=refund_due",
	} {
		pages := load{url: s.URL, connections: 1, count: pageReads, request: func(int) request { return s.admin(http.MethodGet, path, "") }}
		result, err := pages.run(ctx)
		if err := cmp.Or(err, result.only(http.StatusOK)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		s.bench.row("  "+strings.Replace(path, buyer, "B", 1), "%s", short(result.percentile(50)))
	}
	return nil
}

// timeWholeSale times the work that reads every order. Each runs in a new process, so that its peak memory is its own.
func (s *shop) timeWholeSale(ctx context.Context, size int) error {
	for _, work := range []struct {
		label string
		run   func() error
	}{
		{"export", func() error { return s.export(ctx, size) }},
		{"audit", func() error { return s.audit(ctx, "big") }},
		{"rebuild after Redis lost its data", func() error { return s.rebuild(ctx) }},
	} {
		if err := cmp.Or(s.Process(rig.API).Stop(), s.Process(rig.API).Start(ctx)); err != nil {
			return err
		}
		took, err := timeOf(work.run)
		if err != nil {
			return fmt.Errorf("%s: %w", work.label, err)
		}
		s.bench.row("  "+work.label, "%s; peak memory %s", short(took), s.peakMemory())
	}
	return nil
}

func (s *shop) export(ctx context.Context, orders int) error {
	file, err := s.Operator.Export(ctx, "big", "")
	if err != nil {
		return err
	}
	defer file.Close()
	lines, count := bufio.NewScanner(file), 0
	for lines.Scan() {
		count++
	}
	if count != orders+1 {
		return cmp.Or(lines.Err(), fmt.Errorf("%d lines for %d orders", count, orders))
	}
	return lines.Err()
}

func (s *shop) rebuild(ctx context.Context) error {
	if err := s.WipeRedis(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		sale, err := s.Operator.Sale(ctx, "big")
		if err == nil && sale.Remaining != 0 {
			return fmt.Errorf("%d units remain of a sale that was sold out", sale.Remaining)
		}
		if !problem.Is(err, problem.Unavailable) {
			return err
		}
	}
}

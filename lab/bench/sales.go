package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/stack/rig"
)

const manySales = 1000

func (b *bench) manySales(ctx context.Context) error {
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		sales := make([]string, b.scaled(manySales))
		created, err := timeOf(func() (err error) {
			for i := 0; i < len(sales) && err == nil; i++ {
				sales[i] = fmt.Sprint("sale-", i)
				err = s.createSale(ctx, sales[i], batch.Saga, plenty)
			}
			return err
		})
		if err != nil {
			return err
		}
		b.row("creating a sale", "%s", short(created/time.Duration(len(sales))))
		idle, err := s.cpuShare(ctx)
		if err != nil {
			return err
		}
		b.row(whole(len(sales))+" sales, idle", "%.2f%% of a core", 100*idle)
		var many tally
		plain, err := s.besidePlainSale(ctx, func(int) error { return s.sellInTurn(ctx, &many, s.rush(sales...), sales...) })
		b.row("orders in "+whole(len(sales))+" sales at once", "%s", many.beside(plain))
		for i := 0; i < len(sales) && err == nil; i++ {
			err = s.audit(ctx, sales[i])
		}
		return err
	})
}

// cpuShare is the part of a core that the serving process takes over the length of a load.
func (s *shop) cpuShare(ctx context.Context) (float64, error) {
	process, err := procfs.NewProc(s.Process(rig.API).PID())
	if err != nil {
		return 0, err
	}
	var used [2]float64
	for i, pause := range []time.Duration{time.Second, s.bench.Duration} {
		if err := loop.Sleep(ctx, pause); err != nil {
			return 0, err
		}
		stat, err := process.Stat()
		if err != nil {
			return 0, err
		}
		used[i] = stat.CPUTime()
	}
	return (used[1] - used[0]) / s.bench.Duration.Seconds(), nil
}

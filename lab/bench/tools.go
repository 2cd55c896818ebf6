package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"seckill/stack/rig"
)

const commandRuns = 5

func (b *bench) tools(ctx context.Context) error {
	b.signTokens(int(b.Duration.Seconds() * tokensPerSecond))
	began := time.Now()
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		b.row("first start, with new servers and tables", "%s", short(time.Since(began)))
		if err := cmp.Or(s.fill(ctx, "tools", b.scaled(smallSale)), s.Process(rig.API).Stop()); err != nil {
			return err
		}
		restart, err := timeOf(func() error { return s.Process(rig.API).Start(ctx) })
		if err != nil {
			return err
		}
		b.row("restart of the roles", "%s", short(restart))
		if err := s.timeConsole(ctx); err != nil {
			return err
		}
		for _, command := range []string{"version", "sale show tools", "sale list", "order list --sale tools", "payment list", "audit tools", "tx list"} {
			if err := s.timeCommand(ctx, command); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *shop) timeCommand(ctx context.Context, line string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	began := time.Now()
	for range commandRuns {
		command := exec.CommandContext(ctx, cmp.Or(s.bench.Rig.Binary, self), strings.Fields(line)...) //nolint:gosec // this program
		command.Env = s.Env()
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("seckill %s: %w: %s", line, err, output)
		}
	}
	s.bench.row("seckill "+line, "%s", short(time.Since(began)/commandRuns))
	return nil
}

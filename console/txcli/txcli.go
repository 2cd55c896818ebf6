// Package txcli does the console's work on transactions in a terminal.
package txcli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"seckill/console/inspect"
	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

// Terminal runs the commands. Results go to Out, as tables or as JSON; questions and warnings go to Prompt.
type Terminal struct {
	DTM         dtmapi.Client
	Shop        shopapi.Client
	In          io.Reader
	Out, Prompt io.Writer
	JSON        bool
}

func (t Terminal) print(result any, text string) error {
	if t.JSON {
		text = string(jsonx.Marshal(result)) + "\n"
	}
	_, err := io.WriteString(t.Out, text)
	return err
}

// controls goes ahead in an outage of the event log, because that is when these commands are needed.
func (t Terminal) controls() inspect.Controls {
	return inspect.Controls{DTM: t.DTM, Shop: t.Shop, Unrecorded: func(_ shopapi.DTMAction, outage error) error {
		if t.Shop.URL == "" {
			outage = errors.New("it needs SECKILL_URL and SECKILL_OPERATOR_TOKEN")
		}
		_, err := fmt.Fprintf(t.Prompt, "Warning: the event log did not take this action, so note it yourself: %s\n", redact.URLs(outage.Error()))
		return err
	}}
}

// List prints a page of transactions, the stuck ones first.
func (t Terminal) List(ctx context.Context, filter dtmapi.Filter) error {
	listing, err := inspect.List(ctx, t.DTM, filter)
	if err != nil {
		return err
	}
	return t.print(listing, listText(listing))
}

// Show prints a transaction's timeline and purchases.
func (t Terminal) Show(ctx context.Context, gid string) error {
	report, err := inspect.Show(ctx, t.DTM, t.Shop, gid)
	if err != nil {
		return err
	}
	return t.print(report, reportText(report))
}

// Retry makes one transaction due at once.
func (t Terminal) Retry(ctx context.Context, gid string) error {
	report, err := inspect.Unfinished(ctx, t.DTM, t.Shop, gid)
	if err != nil {
		return err
	}
	if err := t.controls().Retry(ctx, report); err != nil {
		return err
	}
	return t.printRetried(1)
}

// RetryAll makes every unfinished transaction due at once.
func (t Terminal) RetryAll(ctx context.Context) error {
	count, err := t.controls().RetryAll(ctx)
	if err != nil {
		return err
	}
	return t.printRetried(count)
}

func (t Terminal) printRetried(count int) error {
	return t.print(map[string]int{"retried": count}, fmt.Sprintf("Transactions made due for a retry now: %d\n", count))
}

// Stop says what a force stop leaves behind, asks unless confirmed is set, and stops the transaction.
func (t Terminal) Stop(ctx context.Context, gid string, confirmed bool) error {
	report, err := inspect.Unfinished(ctx, t.DTM, t.Shop, gid)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(t.Prompt, bullets(report.Aftermath()))
	if !confirmed && !t.agrees(ctx) {
		return errors.New("nothing was stopped; answer yes, or add --yes")
	}
	if err := t.controls().Stop(ctx, report); err != nil {
		return err
	}
	text := "Stopped.\n"
	for _, sale := range report.Sales() {
		text += fmt.Sprintf("Once the services answer, run: seckill audit %s --repair\n", strings.TrimSpace(shopcli.Table([]any{sale})))
	}
	return t.print(map[string]any{"stopped": gid, "sales_to_repair": report.Sales()}, text)
}

func (t Terminal) agrees(ctx context.Context) bool {
	_, _ = io.WriteString(t.Prompt, "Stop it? [y/N] ")
	answers := make(chan string, 1)
	go func() { // a read cannot be interrupted, and Ctrl-C must not wait for one
		line, _ := bufio.NewReader(t.In).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

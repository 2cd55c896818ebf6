package bench

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"seckill/internal/sqldb"
)

const storedTransactions = 100_000

//go:embed copy_transactions.sql
var copyTransactionsSQL string

// storeTransactions fills DTM's table with copies of the real rows in it: settling so many one by one would take minutes.
func (s *shop) storeTransactions(ctx context.Context, count int64) (realGID string, err error) {
	db, err := sqldb.Open(s.DTMDSN)
	if err != nil {
		return "", err
	}
	defer func() { _ = sqldb.Close(db) }()
	db = db.WithContext(ctx)
	var stored int64
	// The transaction with the most purchases makes the heaviest page.
	err = cmp.Or(
		db.Table("trans_branch_op").Order("LENGTH(bin_data) DESC").Limit(1).Pluck("gid", &realGID).Error,
		db.Table("trans_global").Count(&stored).Error,
	)
	for err == nil && stored < count {
		copied := db.Exec(copyTransactionsSQL, stored, count-stored)
		stored, err = stored+copied.RowsAffected, copied.Error
	}
	return realGID, err
}

func (s *shop) timeConsole(ctx context.Context) error {
	count := s.bench.scaled(storedTransactions)
	gid, err := s.storeTransactions(ctx, int64(count))
	if err != nil {
		return err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	browser := &http.Client{Jar: jar, Timeout: replyTimeout}
	if err := s.browse(ctx, browser, http.MethodPost, "/login", url.Values{"token": {s.OperatorToken}}); err != nil {
		return err
	}
	s.bench.row("console, with "+whole(count)+" transactions stored", "")
	for _, path := range []string{
		"/transactions", "/transactions?status=failed", "/transactions?status=succeed&type=tcc", "/transactions?until=2001-01-01T00:00",
		"/transactions/" + gid, "/sales", "/sales/tools", "/sales/tools/audit", "/search?q=" + buyerName(0), "/refunds", "/topics",
	} {
		var visits replies
		for range pageReads {
			took, err := timeOf(func() error { return s.browse(ctx, browser, http.MethodGet, path, nil) })
			if err != nil {
				return err
			}
			visits.latencies = append(visits.latencies, timed{took: took})
		}
		s.bench.row("  "+strings.NewReplacer(gid, "GID", buyerName(0), "BUYER").Replace(path), "%s", short(visits.percentile(50)))
	}
	return nil
}

func (s *shop) browse(ctx context.Context, browser *http.Client, method, path string, form url.Values) error {
	request, err := http.NewRequestWithContext(ctx, method, s.ConsoleURL+path, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := browser.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Request.URL.Path == "/login" {
		return fmt.Errorf("%s: %s at %s", path, response.Status, response.Request.URL.Path)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

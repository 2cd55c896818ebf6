// Package audit_test damages running sales by hand, and checks what the audit and the repair make of it.
package audit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func kinds(findings []shopapi.Finding) (all []string) {
	for _, finding := range findings {
		all = append(all, finding.Kind)
	}
	return all
}

// find returns the first finding of a kind.
func find(t *testing.T, findings []shopapi.Finding, kind string) shopapi.Finding {
	t.Helper()
	at := slices.Index(kinds(findings), kind)
	require.GreaterOrEqual(t, at, 0, "no %s among %+v", kind, findings)
	return findings[at]
}

// exitStatus runs `seckill audit`.
func exitStatus(s saletest.Sale, flags ...string) int {
	s.T.Helper()
	status, stdout, stderr := s.Command(append([]string{"audit", s.ID}, flags...)...)
	s.T.Log(stdout, stderr)
	return status
}

func state(s saletest.Sale, id string) []string {
	s.T.Helper()
	return s.Stock.Column("SELECT state FROM holds WHERE sale_id = ? AND id = ?", s.ID, id)
}

package ops_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/order-svc/orderapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
	"seckill/stock-svc/stockapi"
)

// roll restarts one instance of each role, and then the other, with changed variables.
func roll(t *testing.T, stack *rig.Rig, changes map[string]string) {
	t.Helper()
	for turn := range 2 {
		var restarts errgroup.Group
		for _, role := range []rig.Role{rig.API, rig.Stock, rig.Order, rig.Orchestrator} {
			instance := stack.Processes(role)[turn]
			for name, value := range changes {
				if strings.Contains(strings.Join(instance.Env, " "), strings.TrimSuffix(name, "_PREVIOUS")+"=") {
					instance.Set(name, value)
				}
			}
			restarts.Go(func() error {
				if err := instance.Stop(); err != nil {
					return err
				}
				return instance.Start(t.Context())
			})
		}
		require.NoError(t, restarts.Wait())
	}
}

// addPasswords has each server accept a second credential, by the runbook's statements.
func addPasswords(s saletest.Sale, next *rig.Rig) (removeOld func()) {
	t, admin := s.T, s.Stack.MySQL.Admin
	var drops []string
	for _, dsn := range next.Databases() {
		config, err := mysql.ParseDSN(*dsn)
		require.NoError(t, err)
		drops = append(drops, fmt.Sprintf("DROP USER '%s'@'127.0.0.1'", config.User))
		config.User, config.Passwd = config.User+"2", statefile.NewSecret()
		require.NoError(t, admin.Exec(t.Context(),
			fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", config.User, config.Passwd), fmt.Sprintf("GRANT ALL ON %s.* TO %s", config.DBName, config.User)))
		*dsn = config.FormatDSN()
	}
	address, err := url.Parse(next.RedisURL)
	require.NoError(t, err)
	old, _ := address.User.Password()
	fresh, client := statefile.NewSecret(), s.Redis()
	require.NoError(t, client.Do(t.Context(), "ACL", "SETUSER", "default", ">"+fresh).Err())
	address.User = url.UserPassword("", fresh)
	next.RedisURL = address.String()
	return func() {
		require.NoError(t, admin.Exec(t.Context(), drops...))
		require.NoError(t, client.Do(t.Context(), "ACL", "SETUSER", "default", "<"+old).Err())
	}
}

func TestEverySecretRotatesDuringASale(t *testing.T) {
	t.Parallel()
	old := stacktest.PrivateStack(t, rig.Options{
		Instances: map[rig.Role]int{rig.API: 2, rig.Stock: 2, rig.Order: 2, rig.Orchestrator: 2}, Without: []rig.Role{rig.Console},
		Settings: map[string]string{"SECKILL_DRAIN_DELAY": "300ms", "SECKILL_LOG_LEVEL": "debug"},
	})
	s := saletest.New(t, old, batch.TCC, 100_000)
	next := &rig.Rig{Settings: old.Settings}
	removeOldPasswords := addPasswords(s, next)
	introduce, swap, forget := next.Shared(), map[string]string{}, map[string]string{}
	for name, value := range secretsOf(t, old) {
		if strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_SECRET") {
			fresh, previous := statefile.NewSecret(), name+"_PREVIOUS"
			introduce[previous], swap[name], swap[previous], forget[previous] = fresh, fresh, value, ""
		}
	}
	next.Take(swap)
	next.Operator, next.Payments = old.Operator.As(next.OperatorToken), old.Operator.As(next.PaymentToken)

	crowd := s.Rush(3)
	crowd.Await(5)
	roll(t, old, introduce)
	removeOldPasswords()
	crowd.Stack.Store(next)
	crowd.Await(5)
	roll(t, old, swap)
	dtm, signedBefore := books.Connect(t, next.DTMDSN), time.Now().UTC().Add(time.Second)
	s.Eventually(func(c *assert.CollectT) {
		require.Empty(c, dtm.Column("SELECT gid FROM trans_global WHERE status NOT IN ('succeed', 'failed') AND create_time <= ?", signedBefore))
	})
	roll(t, old, forget)
	crowd.Await(5)
	assert.Empty(t, crowd.Stop())

	s.Stack, s.Books = next, books.Open(t, next.StockDSN, next.OrderDSN)
	s.Clean()
	s.AgreeAsTheyAre()
	assert.Len(t, s.Orders.Column("SELECT id FROM orders"), int(crowd.Ordered()))
	for address, token := range map[string]string{
		old.URL + "/v1/orders/any/cancel": old.Token("li"), old.URL + "/v1/admin/sales/any/pause": old.OperatorToken,
		old.URL + "/v1/admin/orders/any/payment": old.PaymentToken, old.DTMURL + "/submit": old.DTMToken,
		old.StockURL + string(stockapi.ListUndelivered): old.StockToken, old.OrderURL + string(orderapi.ListPayments): old.OrderToken,
	} {
		assert.Equal(t, http.StatusUnauthorized, send(t, http.MethodPost, address, "Authorization", "Bearer "+token, []byte("{}")).status, address)
	}
	credential := barrierapi.Sign(old.StockToken, "any")
	assert.Equal(t, http.StatusUnauthorized, send(t, http.MethodPost, old.StockURL+stockapi.BranchPath+"?gid=any", barrierapi.CredentialHeader, credential, nil).status)
	assertLogsHoldNone(t, old, secretsOf(t, old))
	assertLogsHoldNone(t, old, secretsOf(t, next))
}

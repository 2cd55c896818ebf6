package ops_test

import (
	"database/sql"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

func TestEachRoleOpensOnlyToItsOwnToken(t *testing.T) {
	t.Parallel()
	stack := stacktest.PackageStack(t)
	doors := []struct{ method, url, token string }{
		{http.MethodPost, stack.StockURL + string(stockapi.ListSales), stack.StockToken},
		{http.MethodPost, stack.OrderURL + string(orderapi.ListPayments), stack.OrderToken},
		{http.MethodGet, stack.DTMURL + "/all?limit=1", stack.DTMToken},
	}
	tokens := []string{"", stack.StockToken, stack.OrderToken, stack.DTMToken, stack.OperatorToken, stack.PaymentToken, stack.BranchSecret, stack.Token("li")}
	for _, door := range doors {
		for i, token := range tokens {
			want := map[bool]int{true: http.StatusOK, false: http.StatusUnauthorized}[token == door.token]
			assert.Equal(t, want, send(t, door.method, door.url, "Authorization", "Bearer "+token, []byte("{}")).status, "token %d at %s", i, door.url)
		}
	}
}

func TestCredentialThatDTMStoresIsGoodForItsGIDAlone(t *testing.T) {
	t.Parallel()
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 5)
	gidOf := func(id string) string { return s.Orders.Column("SELECT gid FROM orders WHERE id = ?", id)[0] }
	own, other := gidOf(s.Buy("li")), gidOf(s.Buy("wang"))
	sound := s.Rows()

	stored := books.Connect(t, s.Stack.DTMDSN).Column("SELECT options FROM trans_global WHERE gid = ?", own)[0]
	var options struct {
		Headers map[string]string `json:"branch_headers"`
	}
	require.NoError(t, jsonx.Unmarshal([]byte(stored), &options))
	credential := options.Headers[barrierapi.CredentialHeader]
	shown := send(t, http.MethodGet, s.Stack.DTMURL+"/query?gid="+own, "Authorization", "Bearer "+s.Stack.DTMToken, nil).body
	for name, secret := range secretsOf(t, s.Stack) {
		assert.NotContains(t, stored+shown, secret, "DTM has %s", name)
	}

	ownDetail, err := s.Stack.DTM.Query(t.Context(), own)
	require.NoError(t, err)
	otherDetail, err := s.Stack.DTM.Query(t.Context(), other)
	require.NoError(t, err)
	for i, op := range otherDetail.Ops {
		address, stored, _ := strings.Cut(ownDetail.Ops[i].URL, "?"+barrierapi.CredentialParameter+"=")
		call := func(gid, name, credential string) int {
			query := url.Values{"gid": {gid}, "trans_type": {"saga"}, "branch_id": {op.BranchID}, "op": {name}}
			inHeader := send(t, http.MethodPost, address+"?"+query.Encode(), barrierapi.CredentialHeader, credential, op.Payload).status
			query.Set(barrierapi.CredentialParameter, credential)
			assert.Equal(t, inHeader, send(t, http.MethodPost, address+"?"+query.Encode(), "Accept", "*/*", op.Payload).status)
			return inHeader
		}
		assert.Equal(t, http.StatusOK, call(own, "action", stored))
		for _, wrong := range []string{"", stored, s.Stack.BranchSecret, s.Stack.StockToken, s.Stack.OrderToken} {
			assert.Equal(t, http.StatusUnauthorized, call(other, op.Op, wrong))
		}
		assert.Equal(t, http.StatusUnauthorized, call(own+".a", op.Op, stored))
		// What an added branch is sent, or can sign with its secret, opens neither the stock nor the orders.
		assert.Equal(t, http.StatusUnauthorized, call(own, op.Op, credential))
		assert.Equal(t, http.StatusUnauthorized, call("new", "action", barrierapi.Sign(s.Stack.BranchSecret, "new")))
	}
	assert.Equal(t, sound, s.Rows())
}

func TestPrivateServersAskForAPassword(t *testing.T) {
	t.Parallel()
	stack := stacktest.PackageStack(t)
	connect := func(dsn string, change func(*mysql.Config)) error {
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		change(config)
		db, err := sql.Open("mysql", config.FormatDSN())
		require.NoError(t, err)
		defer db.Close()
		return db.PingContext(t.Context())
	}
	require.NoError(t, connect(stack.StockDSN, func(*mysql.Config) {}))
	for _, dsn := range []string{stack.StockDSN, stack.OrderDSN, stack.DTMDSN, string(stacktest.Admin(t))} {
		assert.ErrorContains(t, connect(dsn, func(c *mysql.Config) { c.Passwd = "" }), "Access denied")
	}
	for _, user := range []string{"", "root"} {
		assert.ErrorContains(t, connect(stack.StockDSN, func(c *mysql.Config) { c.User, c.Passwd, c.DBName = user, "", "" }), "Access denied")
	}
	orders, err := mysql.ParseDSN(stack.OrderDSN)
	require.NoError(t, err)
	assert.ErrorContains(t, connect(stack.StockDSN, func(c *mysql.Config) { c.DBName = orders.DBName }), "Access denied")

	options, err := redis.ParseURL(stack.RedisURL)
	require.NoError(t, err)
	options.Password = ""
	client := redis.NewClient(options)
	defer client.Close()
	assert.ErrorContains(t, client.Ping(t.Context()).Err(), "NOAUTH")
}

// secretsOf returns a stack's tokens, keys and passwords, by variable.
func secretsOf(t *testing.T, stack *rig.Rig) map[string]string {
	t.Helper()
	secrets := map[string]string{}
	for name, value := range stack.Shared() {
		switch {
		case strings.Contains(name, "_TOKEN") || strings.Contains(name, "_SECRET"):
			secrets[name] = value
		case strings.HasSuffix(name, "_DSN") || name == "SECKILL_REDIS_URL":
			credentials, _, _ := strings.Cut(value, "@")
			secrets[name] = credentials[strings.LastIndex(credentials, ":")+1:]
		}
	}
	require.GreaterOrEqual(t, len(secrets), 11)
	return secrets
}

func assertLogsHoldNone(t *testing.T, stack *rig.Rig, secrets map[string]string) {
	t.Helper()
	for _, instance := range stack.Processes() {
		log, err := os.ReadFile(instance.Log)
		require.NoError(t, err)
		require.NotEmpty(t, log)
		for name, secret := range secrets {
			assert.Zero(t, strings.Count(string(log), secret), "%s is in %s", name, instance.Log)
		}
	}
}

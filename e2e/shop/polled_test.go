package shop_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

func TestAPollGetsTheSameReplyEachTimeWithOnlyItsBuyersOrders(t *testing.T) {
	stack := sharedStack(t)
	// The order service lists a buyer with over 20 orders in another way.
	const many = 21
	b, s := newBrowser(t, stack), saletest.OneEach(t, stack, batch.TCC, many+1, fixture.Limit(many))
	newestFirst := map[string][]string{}
	for name, orders := range map[string]int{"<li>": 1, "collector": many} {
		for range orders {
			newestFirst[name] = append([]string{s.OrderAs(name)}, newestFirst[name]...)
		}
	}

	// Only the very first request with this query is parsed, and all the buyers share it.
	line := "GET /v1/orders?status=unpaid&sale=" + s.ID
	for _, name := range []string{"<li>", "collector", "nobody"} {
		token := stack.Token(s.Own(name))
		first, again := b.send(token, line, "").is(http.StatusOK), b.send(token, line, "").is(http.StatusOK)
		require.Equal(t, string(first.body), string(again.body), name)
		first.header.Del("Date")
		again.header.Del("Date")
		require.Equal(t, first.header, again.header, name)
		require.NotContains(t, string(again.body), `"gid"`, name)

		var list page.List[shopapi.Order]
		require.NoError(t, jsonx.Unmarshal(again.body, &list))
		var ids []string
		for _, order := range list.Items {
			ids = append(ids, order.ID)
		}
		require.Equal(t, newestFirst[name], ids, name)
	}

	token := stack.Token(s.Own("collector"))
	for range 2 {
		for _, limit := range []int{1, 2} {
			require.Len(t, b.send(token, fmt.Sprint(line, "&limit=", limit), "").field("items"), limit)
		}
		b.send("", line, "").refuses(problem.Unauthorized, "")
		b.send(token, line, `{"limit":1}`).refuses(problem.Invalid, "limit")
		b.send(token, line+"&limit=0", "").refuses(problem.Invalid, "limit")
		b.send(token, line+"&cursor=junk", "").refuses(problem.Invalid, "cursor")
		require.Equal(t, "public, max-age=0, s-maxage=1", b.send("", "GET /v1/sales?limit=1&t="+s.ID, "").is(http.StatusOK).header.Get("Cache-Control"))
	}
}

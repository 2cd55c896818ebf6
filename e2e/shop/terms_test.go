package shop_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func TestEveryTermCanBeCorrectedUntilTheFirstPurchase(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	edited := s.Prints("sale", "edit", s.ID, "--stock", "5", "--sku", "T-1", "--currency", "jpy", "--mode", "tcc", "--per-buyer-limit", "2", "--pay-within-seconds", "900")
	require.Regexp(t, `(?s)SKU +T-1.*5 of 5.*100 JPY.*per buyer +2.*15m0s.*tcc`, edited)
	require.Contains(t, s.Prints("sale", "delete", s.ID), "Deleted")
	require.Contains(t, s.Fails(1, "sale", "show", s.ID), "not_found")

	s.Prints("sale", "create", s.ID, "--name", "Again", "--stock", "2", "--price", "100")
	s.OrderAs("li")
	require.Contains(t, s.Fails(1, "sale", "edit", s.ID, "--currency", "EUR"), "currency: cannot change")
	require.Contains(t, s.Fails(1, "sale", "delete", s.ID), "conflict")
	s.Prints("sale", "edit", s.ID, "--per-buyer-limit", "2")
	s.OrderAs("li")
	s.Clean()
}

func TestNoOrderAtAPriceThatTheBuyerDidNotSee(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 1), t.Context()
	_, err := s.Stack.Operator.EditSale(ctx, s.ID, shopapi.SaleEdit{Price: new(int64(2999))})
	require.NoError(t, err)
	b, buy, token := newBrowser(t, s.Stack), "POST /v1/sales/"+s.ID+"/purchases?wait=30", s.Stack.Token(s.Own("li"))
	b.send(token, buy, `{"price":100}`, "Idempotency-Key", "k").refuses(problem.PriceChanged, "")
	require.Equal(t, "ordered", b.send(token, buy, `{"price":2999}`, "Idempotency-Key", "k").is(http.StatusAccepted).field("status"))
}

func TestOperatorFindsAndFailsAPurchaseThatIsStuckAtARequiredBranch(t *testing.T) {
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	t.Cleanup(broken.Close)
	s := saletest.At(t, ownStack(t, rig.Options{Settings: map[string]string{"SECKILL_BRANCH": "fraud=" + broken.URL}}), "vase")
	create := []string{"sale", "create", s.ID, "--name", "Vase", "--stock", "1", "--price", "100", "--branches"}
	require.Contains(t, s.Fails(1, append(create, "typo")...), `no --branch has the key "typo"`)
	require.Regexp(t, "Branches +fraud", s.Prints(append(create, "fraud")...))
	require.Regexp(t, "Branches +-", s.Prints("sale", "edit", s.ID, "--no-branches"))
	s.Prints("sale", "edit", s.ID, "--branches", "fraud")

	purchase, err := s.As("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	b := newBrowser(t, s.Stack)
	require.Eventually(t, func() bool {
		return strings.Contains(string(b.send(s.Stack.OperatorToken, "GET /v1/admin/sales/vase/stuck", "").body), purchase.ID)
	}, patience, 10*poll)
	require.Regexp(t, purchase.ID+" +li@vase .* fraud ", s.Prints("sale", "stuck", s.ID))
	require.Regexp(t, "failed +stopped", s.Prints("sale", "fail", s.ID, purchase.ID))
	require.Equal(t, "stopped", b.send(s.Stack.OperatorToken, "POST /v1/admin/sales/vase/purchases/"+purchase.ID+"/fail", "").is(http.StatusOK).field("reason"))
	s.AwaitUnits(1, 1)
}

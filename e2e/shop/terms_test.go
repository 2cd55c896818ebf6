package shop_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func TestEveryTermCanBeCorrectedUntilTheFirstPurchase(t *testing.T) {
	s := newSale(t, sharedStack(t), 1, shopapi.NewSale{})
	edited := s.prints("sale", "edit", s.id, "--stock", "5", "--sku", "T-1", "--currency", "jpy", "--mode", "tcc", "--per-buyer-limit", "2", "--pay-within-seconds", "900")
	require.Regexp(t, `(?s)SKU +T-1.*5 of 5.*1999 JPY.*per buyer +2.*15m0s.*tcc`, edited)
	require.Contains(t, s.prints("sale", "delete", s.id), "Deleted")
	require.Contains(t, s.fails(1, "sale", "show", s.id), "not_found")

	s.prints("sale", "create", s.id, "--name", "Again", "--stock", "2", "--price", "1999")
	s.order("li")
	require.Contains(t, s.fails(1, "sale", "edit", s.id, "--currency", "EUR"), "currency: cannot change")
	require.Contains(t, s.fails(1, "sale", "delete", s.id), "conflict")
	s.prints("sale", "edit", s.id, "--per-buyer-limit", "2")
	s.order("li")
	s.awaitCleanAudit()
}

func TestNoOrderAtAPriceThatTheBuyerDidNotSee(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 1, shopapi.NewSale{}), t.Context()
	_, err := s.Operator.EditSale(ctx, s.id, shopapi.SaleEdit{Price: new(int64(2999))})
	require.NoError(t, err)
	b, buy, token := newBrowser(t, s.Rig), "POST /v1/sales/"+s.id+"/purchases?wait=30", s.Token(s.buyer("li"))
	b.send(token, buy, `{"price":1999}`, "Idempotency-Key", "k").refuses(problem.PriceChanged, "")
	require.Equal(t, "ordered", b.send(token, buy, `{"price":2999}`, "Idempotency-Key", "k").is(http.StatusAccepted).field("status"))
}

func TestOperatorFindsAndFailsAPurchaseThatIsStuckAtARequiredBranch(t *testing.T) {
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	t.Cleanup(broken.Close)
	s := sale{Rig: ownStack(t, rig.Options{Settings: map[string]string{"SECKILL_BRANCH": "fraud=" + broken.URL}}), t: t, id: "vase"}
	create := []string{"sale", "create", s.id, "--name", "Vase", "--stock", "1", "--price", "1999", "--branches"}
	require.Contains(t, s.fails(1, append(create, "typo")...), `no --branch has the key "typo"`)
	require.Regexp(t, "Branches +fraud", s.prints(append(create, "fraud")...))
	require.Regexp(t, "Branches +-", s.prints("sale", "edit", s.id, "--no-branches"))
	s.prints("sale", "edit", s.id, "--branches", "fraud")

	purchase, err := s.as("li").Buy(t.Context(), s.id, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	b := newBrowser(t, s.Rig)
	require.Eventually(t, func() bool {
		return strings.Contains(string(b.send(s.OperatorToken, "GET /v1/admin/sales/vase/stuck", "").body), purchase.ID)
	}, patience, 10*poll)
	require.Regexp(t, purchase.ID+" +li@vase .* fraud ", s.prints("sale", "stuck", s.id))
	require.Regexp(t, "failed +stopped", s.prints("sale", "fail", s.id, purchase.ID))
	require.Equal(t, "stopped", b.send(s.OperatorToken, "POST /v1/admin/sales/vase/purchases/"+purchase.ID+"/fail", "").is(http.StatusOK).field("reason"))
	s.awaitUnits(1, 1)
}

package shop_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestOperatorRunsASaleFromTheShell(t *testing.T) {
	s := saletest.At(t, sharedStack(t), newID())
	created := s.Prints("sale", "create", s.ID, "--name", "\x1b[2JTea\npot", "--stock", "010", "--price", "1999")
	require.Contains(t, created, `"\x1b[2JTea\npot"`)
	require.Contains(t, created, "10 of 10")
	require.Contains(t, s.Prints("sale", "restock", s.ID, "5", "--key", "k"), "15 of 15")
	require.Contains(t, s.Prints("sale", "restock", s.ID, "5", "--key", "k"), "15 of 15")
	require.Contains(t, s.Prints("sale", "withdraw", s.ID, "12"), "3 of 3")
	require.Contains(t, s.Prints("sale", "edit", s.ID, "--ends-at", "2130-01-01 08:00+08:00"), "2130-01-01T00:00:00Z")
	require.Contains(t, s.Prints("sale", "pause", s.ID), "paused")
	require.Contains(t, s.Prints("sale", "resume", s.ID, "--json"), `"status":"open"`)

	paid, unpaid := s.OrderAs("li"), s.OrderAs("wu")
	require.Contains(t, s.Prints("payment", "report", paid, "--reference", s.ID, "--amount", "1999"), "applied")
	require.Contains(t, s.Fails(1, "payment", "report", paid, "--reference", s.ID+"/2", "--amount", "1999"), "refund_due")
	require.Contains(t, s.Prints("payment", "list", "--status", "refund_due", "--reference", s.ID+"/2"), paid)
	require.Contains(t, s.Prints("payment", "refunded", s.ID+"/2"), "refunded")
	require.Contains(t, s.Prints("sale", "purchases", s.ID, "--buyer", s.Own("li")), paid)
	require.Contains(t, s.Prints("sale", "export", s.ID, "--status", "paid"), paid)
	first := s.Prints("order", "list", "--sale", s.ID, "--limit", "1")
	require.Contains(t, s.Prints("order", "list", "--sale", s.ID, "--cursor", regexp.MustCompile(`--cursor (\S+)`).FindStringSubmatch(first)[1]), paid)
	require.Contains(t, s.Fails(1, "order", "refund", unpaid), "the order is unpaid")
	require.Contains(t, s.Prints("order", "extend", unpaid, "--pay-by", "2130-01-01 08:00+08:00"), "2130-01-01T00:00:00Z")
	require.Contains(t, s.Prints("sale", "extend", s.ID, "--in", "30m", "--json"), `"extended":0`)
	require.Contains(t, s.Prints("order", "cancel", unpaid, "--reason", "asked by phone"), "cancelled")
	require.Regexp(t, "order.cancelled +"+unpaid+" +operator +asked by phone", s.Prints("event", "list", "--order", unpaid))
	require.Contains(t, s.Fails(1, "order", "refund", paid, "--quantity", "1"), "need --amount")
	require.Contains(t, s.Prints("order", "refund", paid, "--reference", "re"+s.ID, "--amount", "500"), "5.00 USD")
	require.Contains(t, s.Prints("order", "refund", paid, "--no-restock"), "refunded")
	s.AwaitUnits(2, 2)

	require.Contains(t, s.Fails(80, "sale", "edit", s.ID, "--starts-at", "2130-01-01 08:00"), "has no time zone")
	require.Contains(t, s.Fails(80, "sale", "edit", s.ID, "--price", "19.99"), "minor units")
}

func TestOperatorManagesStaffAndWebhooksFromTheShell(t *testing.T) {
	s := saletest.At(t, sharedStack(t), newID())
	token := regexp.MustCompile(`staff_\w+`).FindString(s.Prints("staff", "add", s.ID, "--role", "viewer"))
	require.Contains(t, s.Prints("staff", "list", "--limit", "1000"), s.ID)
	require.Regexp(t, s.ID+`\s+Role +viewer`, s.Prints("staff", "me", "--operator-token", token))
	require.Contains(t, s.Fails(1, "staff", "remove", s.ID, "--operator-token", token), "needs the role admin")
	require.Contains(t, s.Prints("staff", "remove", s.ID), "Deleted")

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	require.Contains(t, s.Prints("webhook", "put", s.ID, receiver.URL, "--types", "sale.deleted,order.expired"), "whsec_")
	require.Contains(t, s.Prints("webhook", "rotate", s.ID), "whsec_")
	require.NotContains(t, s.Prints("webhook", "replay", s.ID, "--from", "2020-01-01 00:00Z"), "whsec_")
	require.Contains(t, s.Prints("webhook", "list"), receiver.URL)
	require.Contains(t, s.Prints("webhook", "delete", s.ID), "Deleted")
	require.Contains(t, s.Fails(1, "webhook", "show", s.ID), "not_found")
}

func TestAuditCommandsExitStatusIsItsVerdict(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 2)
	id := s.OrderAs("li")
	s.Clean()
	require.Contains(t, s.Prints("audit", s.ID), "Consistent.")
	require.Contains(t, s.Fails(2, "audit", newID()), "not_found")
	s.Orders.Change("DELETE FROM orders WHERE id = ?", id)
	require.Contains(t, s.Fails(1, "audit", s.ID), id)
}

func TestSaleFileAsPeopleSaveItGivesTheSameSaleOrSaysWhyNot(t *testing.T) {
	s := saletest.At(t, sharedStack(t), newID())
	text, err := os.ReadFile("testdata/sale.json")
	require.NoError(t, err)
	clean := string(text)
	create := func(text string, flags ...string) []string {
		path := filepath.Join(t.TempDir(), "sale.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return append([]string{"sale", "create", s.ID, "--json", "--file", path}, flags...)
	}
	var made shopapi.Sale
	require.NoError(t, jsonx.Unmarshal([]byte(s.Prints(create(clean)...)), &made))
	require.Equal(t, []any{"紫砂壶 teapot", int64(400), 2, 12}, []any{made.Name, made.Stock, made.PerBuyerLimit, made.StartsAt.UTC().Hour()})

	// A repeat succeeds only if its terms are the same.
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, same := range []string{"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.Replace(clean, "T20:00:00", " 20:00", 1)} {
		s.Prints(create(same)...)
	}
	s.Prints(create(strings.Replace(clean, "400", "7", 1), "--stock", "400")...)

	gbk, err := simplifiedchinese.GBK.NewEncoder().String(clean)
	require.NoError(t, err)
	for faulty, cause := range map[string]string{
		"":                                      "is empty",
		gbk:                                     "invalid UTF-8",
		strings.Replace(clean, "400", "7", 1):   "other terms",
		strings.Replace(clean, "+08:00", "", 1): "has no time zone",
		strings.Replace(clean, "1999", "19.99", 1):     "price: must be a whole number",
		strings.Replace(clean, `"tcc"`, `"tcc",`, 1):   "no comma may follow",
		strings.Replace(clean, "per_buyer_", "", 1):    "limit: unknown field",
		strings.Replace(clean, `"stock": 400,`, "", 1): "stock: is required",
	} {
		require.Contains(t, s.Fails(1, create(faulty)...), cause)
	}
}

func TestCommandsOfTheShopGuideRunAsPrinted(t *testing.T) {
	stack := ownStack(t, rig.Options{})
	guide, err := os.ReadFile("../../docs/shop-guide.md")
	require.NoError(t, err)
	var script, promised string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(guide), -1) {
		if block[1] == "sh" {
			script += block[2]
		} else {
			promised += block[2]
		}
	}
	shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), append(stack.Env(), "PATH="+filepath.Dir(stacktest.Binary(t))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	// In the guide's replies, … stands for anything.
	pattern := strings.NewReplacer("…", ".*", "\n", "(?s:.*)").Replace(regexp.QuoteMeta(promised))
	require.Regexp(t, pattern, string(output))
}

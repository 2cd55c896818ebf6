package shop_test

import (
	"bytes"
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

	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func (s sale) command(args ...string) (status int, stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	command := exec.CommandContext(s.t.Context(), stacktest.Binary(s.t), args...)
	command.Env, command.Stdout, command.Stderr = s.Env(), &out, &errs
	require.NoError(s.t, command.Start())
	_ = command.Wait() // the status tells
	return command.ProcessState.ExitCode(), out.String(), errs.String()
}

func (s sale) prints(args ...string) string {
	s.t.Helper()
	status, stdout, stderr := s.command(args...)
	require.Zero(s.t, status, stderr)
	return stdout
}

func (s sale) fails(want int, args ...string) string {
	s.t.Helper()
	status, stdout, stderr := s.command(args...)
	require.Equal(s.t, want, status, stdout+stderr)
	return stdout + stderr
}

func TestOperatorRunsASaleFromTheShell(t *testing.T) {
	s := sale{Rig: sharedStack(t), t: t, id: newID()}
	created := s.prints("sale", "create", s.id, "--name", "\x1b[2JTea\npot", "--stock", "010", "--price", "1999")
	require.Contains(t, created, `"\x1b[2JTea\npot"`)
	require.Contains(t, created, "10 of 10")
	require.Contains(t, s.prints("sale", "restock", s.id, "5", "--key", "k"), "15 of 15")
	require.Contains(t, s.prints("sale", "restock", s.id, "5", "--key", "k"), "15 of 15")
	require.Contains(t, s.prints("sale", "withdraw", s.id, "12"), "3 of 3")
	require.Contains(t, s.prints("sale", "edit", s.id, "--ends-at", "2130-01-01 08:00+08:00"), "2130-01-01T00:00:00Z")
	require.Contains(t, s.prints("sale", "pause", s.id), "paused")
	require.Contains(t, s.prints("sale", "resume", s.id, "--json"), `"status":"open"`)

	paid, unpaid := s.order("li"), s.order("wu")
	require.Contains(t, s.prints("payment", "report", paid, "--reference", s.id, "--amount", "1999"), "applied")
	require.Contains(t, s.fails(1, "payment", "report", paid, "--reference", s.id+"/2", "--amount", "1999"), "refund_due")
	require.Contains(t, s.prints("payment", "list", "--status", "refund_due", "--reference", s.id+"/2"), paid)
	require.Contains(t, s.prints("payment", "refunded", s.id+"/2"), "refunded")
	require.Contains(t, s.prints("sale", "purchases", s.id, "--buyer", s.buyer("li")), paid)
	require.Contains(t, s.prints("sale", "export", s.id, "--status", "paid"), paid)
	first := s.prints("order", "list", "--sale", s.id, "--limit", "1")
	require.Contains(t, s.prints("order", "list", "--sale", s.id, "--cursor", regexp.MustCompile(`--cursor (\S+)`).FindStringSubmatch(first)[1]), paid)
	require.Contains(t, s.fails(1, "order", "refund", unpaid), "the order is unpaid")
	require.Contains(t, s.prints("order", "extend", unpaid, "--pay-by", "2130-01-01 08:00+08:00"), "2130-01-01T00:00:00Z")
	require.Contains(t, s.prints("sale", "extend", s.id, "--in", "30m", "--json"), `"extended":0`)
	require.Contains(t, s.prints("order", "cancel", unpaid, "--reason", "asked by phone"), "cancelled")
	require.Regexp(t, "order.cancelled +"+unpaid+" +operator +asked by phone", s.prints("event", "list", "--order", unpaid))
	require.Contains(t, s.fails(1, "order", "refund", paid, "--quantity", "1"), "need --amount")
	require.Contains(t, s.prints("order", "refund", paid, "--reference", "re"+s.id, "--amount", "500"), "5.00 USD")
	require.Contains(t, s.prints("order", "refund", paid, "--no-restock"), "refunded")
	s.awaitUnits(2, 2)

	require.Contains(t, s.fails(80, "sale", "edit", s.id, "--starts-at", "2130-01-01 08:00"), "has no time zone")
	require.Contains(t, s.fails(80, "sale", "edit", s.id, "--price", "19.99"), "minor units")
}

func TestOperatorManagesStaffAndWebhooksFromTheShell(t *testing.T) {
	s := sale{Rig: sharedStack(t), t: t, id: newID()}
	token := regexp.MustCompile(`staff_\w+`).FindString(s.prints("staff", "add", s.id, "--role", "viewer"))
	require.Contains(t, s.prints("staff", "list", "--limit", "1000"), s.id)
	require.Regexp(t, s.id+`\s+Role +viewer`, s.prints("staff", "me", "--operator-token", token))
	require.Contains(t, s.fails(1, "staff", "remove", s.id, "--operator-token", token), "needs the role admin")
	require.Contains(t, s.prints("staff", "remove", s.id), "Deleted")

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	require.Contains(t, s.prints("webhook", "put", s.id, receiver.URL, "--types", "sale.deleted,order.expired"), "whsec_")
	require.Contains(t, s.prints("webhook", "rotate", s.id), "whsec_")
	require.NotContains(t, s.prints("webhook", "replay", s.id, "--from", "2020-01-01 00:00Z"), "whsec_")
	require.Contains(t, s.prints("webhook", "list"), receiver.URL)
	require.Contains(t, s.prints("webhook", "delete", s.id), "Deleted")
	require.Contains(t, s.fails(1, "webhook", "show", s.id), "not_found")
}

func TestAuditCommandsExitStatusIsItsVerdict(t *testing.T) {
	s := newSale(t, sharedStack(t), 2, shopapi.NewSale{})
	id := s.order("li")
	s.awaitCleanAudit()
	require.Contains(t, s.prints("audit", s.id), "Consistent.")
	require.Contains(t, s.fails(2, "audit", newID()), "not_found")
	require.NoError(t, database(t, s.OrderDSN).Exec("DELETE FROM orders WHERE id = ?", id).Error)
	require.Contains(t, s.fails(1, "audit", s.id), id)
}

func TestSaleFileAsPeopleSaveItGivesTheSameSaleOrSaysWhyNot(t *testing.T) {
	s := sale{Rig: sharedStack(t), t: t, id: newID()}
	text, err := os.ReadFile("testdata/sale.json")
	require.NoError(t, err)
	clean := string(text)
	create := func(text string, flags ...string) []string {
		path := filepath.Join(t.TempDir(), "sale.json")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return append([]string{"sale", "create", s.id, "--json", "--file", path}, flags...)
	}
	var made shopapi.Sale
	require.NoError(t, jsonx.Unmarshal([]byte(s.prints(create(clean)...)), &made))
	require.Equal(t, []any{"紫砂壶 teapot", int64(400), 2, 12}, []any{made.Name, made.Stock, made.PerBuyerLimit, made.StartsAt.UTC().Hour()})

	// A repeat succeeds only if its terms are the same.
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, same := range []string{"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.Replace(clean, "T20:00:00", " 20:00", 1)} {
		s.prints(create(same)...)
	}
	s.prints(create(strings.Replace(clean, "400", "7", 1), "--stock", "400")...)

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
		require.Contains(t, s.fails(1, create(faulty)...), cause)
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

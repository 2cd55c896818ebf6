package shopcli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
	"seckill/seckill-api/shopcli"
)

func FuzzSaleFileIsReadUnderItsFlagsOrNamedInTheError(f *testing.F) {
	for _, seed := range []string{`{"name":"Teapot","stock":4,"price":1}`, "\ufeff{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00", `{"stock":"4"}`, "{,}", " ", "null"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "sale.json")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		sale, err := shopcli.ReadSale(path, shopapi.NewSale{Stock: new(int64(0))})
		if err != nil {
			require.ErrorContains(t, err, path)
		} else {
			require.Equal(t, new(int64(0)), sale.Stock)
		}
	})
}

func FuzzNoCellActsOnTheTerminal(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "a\nb", "\u202e", "\x9b", " a", "茶壶", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := strings.TrimSuffix(shopcli.Table([]any{text, 1}), "\n")
		require.False(t, strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }), "%q", line)
		require.Equal(t, strings.ToValidUTF8(line, ""), line)
	})
}

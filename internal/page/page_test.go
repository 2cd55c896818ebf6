package page_test

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
)

type position struct {
	At int64
	ID string
}

func TestAnEmptyPageIsKnownByItsText(t *testing.T) {
	require.True(t, page.IsEmpty(jsonx.Marshal(page.List[[]int]{Next: page.Cursor(1)})))
	require.False(t, page.IsEmpty(jsonx.Marshal(page.List[[]int]{Items: [][]int{{}}})))
}

func TestAPageThatIsJoinedFromPartsReadsLikeAnyOther(t *testing.T) {
	for _, parts := range [][][]string{nil, {nil}, {{"a"}, nil, {"]", `"`}, nil}} {
		var arrays [][]byte
		for _, part := range parts {
			arrays = append(arrays, jsonx.Marshal(part))
		}
		whole := page.List[string]{Items: slices.Concat(parts...), Next: page.Cursor(1)}
		require.Equal(t, string(jsonx.Marshal(whole)), string(page.Join(arrays, whole.Next)))
	}
}

func FuzzCursorGivesBackItsPositionAndAnyOtherTextIsInvalid(f *testing.F) {
	for _, seed := range []string{"", "junk", "e30", "bnVsbA", "eyJBdCI6MWU5OTl9", "李<&>", "=="} {
		f.Add(seed, int64(-1))
	}
	f.Fuzz(func(t *testing.T, text string, at int64) {
		var read position
		if err := (page.Request{Cursor: text}).Position(&read); err != nil {
			require.True(t, problem.Is(err, problem.Invalid), "%v", err)
		}
		if utf8.ValidString(text) {
			last := position{At: at, ID: text}
			list := page.Of(page.Request{Limit: 1}, []position{last, {}}, func(p position) any { return p })
			require.NoError(t, page.Request{Cursor: *list.Next}.Position(&read))
			require.Equal(t, last, read)
		}
	})
}

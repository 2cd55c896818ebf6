package draw_test

import (
	"bytes"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/draw"
)

func TestTheArithmeticIsTheStandardOne(t *testing.T) {
	// These are the first example of FIPS 180 and the second of RFC 4231.
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", draw.Commitment("abc"))
	assert.Equal(t, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
		hex.EncodeToString(draw.Scorer("Jefe")("what do ya want for nothing?")))
}

// ranked gives the entries tickets that rank in the order of the list.
func ranked(entries ...draw.Result) []draw.Result {
	tickets, scoreOf := []string{"a", "b", "c", "d", "e", "f"}, draw.Scorer("seed")
	slices.SortFunc(tickets, func(a, b string) int { return bytes.Compare(scoreOf(a), scoreOf(b)) })
	for i := range entries {
		entries[i].Ticket = tickets[i]
	}
	return entries
}

func verify(seed string, list []draw.Result) (draw.Report, error) {
	return draw.Verify(draw.Commitment("seed"), seed, func(yield func(draw.Result, error) bool) {
		for _, entry := range list {
			if !yield(entry, nil) {
				return
			}
		}
	})
}

func TestVerifyAcceptsAFairDrawAndNamesEachKindOfCheating(t *testing.T) {
	fair := ranked(
		draw.Result{Quantity: 1, Status: draw.Lost},
		draw.Result{Quantity: 2, Status: draw.Waiting},
		draw.Result{Quantity: 1, Status: draw.Waiting, Variant: "other"},
		draw.Result{Quantity: 1, Status: draw.Won},
		draw.Result{Quantity: 1, Status: draw.Lost},
	)
	report, err := verify("seed", fair)
	require.NoError(t, err)
	assert.Equal(t, draw.Report{Entries: 5, Counts: map[draw.Status]int{draw.Lost: 2, draw.Waiting: 2, draw.Won: 1}, LostAhead: 1}, report)

	_, err = verify("another seed", fair)
	assert.ErrorContains(t, err, "committed to")
	_, err = verify("seed", []draw.Result{fair[3], fair[1]})
	assert.ErrorContains(t, err, "listed at rank 2")
	_, err = verify("seed", []draw.Result{fair[3], fair[3]})
	assert.ErrorContains(t, err, "listed at rank 2")
	fair[1].Quantity = 1
	_, err = verify("seed", fair)
	assert.Equal(t, &draw.JumpedError{Winner: fair[3].Ticket, Waiting: fair[1].Ticket}, err)
}

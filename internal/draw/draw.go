// Package draw is the arithmetic of a draw, which anyone can repeat from public data.
package draw

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"strings"
)

// Status is where an entry stands.
type Status string

// The statuses of an entry.
const (
	Entered Status = "entered"
	// Waiting follows Entered once the sale is drawn.
	Waiting Status = "waiting"
	// Won means that the entry's order exists.
	Won       Status = "won"
	Lost      Status = "lost"
	Withdrawn Status = "withdrawn"
)

// NewSeed returns a secret that decides the ranking.
func NewSeed() string {
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // It never fails.
	return hex.EncodeToString(seed[:])
}

// NewTicket returns the public name of an entry. It is random, so an entrant has no say in their rank.
func NewTicket() string { return strings.ToLower(rand.Text()) }

// Commitment is published before any entry, so that the seed cannot be chosen to suit the entries.
func Commitment(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])
}

// Scorer returns the function that ranks tickets under a seed: the lowest score comes first.
// The function is not safe for concurrent use.
func Scorer(seed string) func(ticket string) []byte {
	mac := hmac.New(sha256.New, []byte(seed))
	return func(ticket string) []byte {
		mac.Reset()
		mac.Write([]byte(ticket))
		return mac.Sum(nil)
	}
}

// PurchaseID is the id of the purchase that a ticket wins. However often that purchase is sent, it is one order.
func PurchaseID(ticket string) string {
	sum := sha256.Sum256([]byte("ticket " + ticket))
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum[:15]))
}

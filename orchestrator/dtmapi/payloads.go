package dtmapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"seckill/internal/jsonx"
)

// maxEditAttempts bounds how often EditPayloads starts over because someone else has edited the same transaction.
const maxEditAttempts = 10

// The errors of EditPayloads that are not faults.
var (
	ErrUnfinished = errors.New("the transaction has not ended, and still needs its payloads")
	// ErrCannotEdit comes from an unmodified DTM.
	ErrCannotEdit = errors.New("this DTM cannot edit payloads")
)

// PayloadEdit is the request that changes what a finished transaction has stored.
type PayloadEdit struct {
	GID          string        `json:"gid"`
	Replacements []Replacement `json:"replacements"`
	// Forget is taken out of the rollback reason and the failures, in which a branch may have quoted it.
	Forget string `json:"forget"`
}

// Replacement gives a new payload to each op whose payload has a SHA-256.
type Replacement struct {
	OldHash []byte `json:"old_hash"`
	New     []byte `json:"new"`
}

// EditPayloads passes each payload of a finished transaction through edit, and takes the text forget out of
// its reasons and errors. It is safe to repeat and to run side by side, and does nothing for an unknown gid.
func (c Client) EditPayloads(ctx context.Context, gid, forget string, edit func(payload []byte) []byte) error {
	for range maxEditAttempts {
		detail, err := c.Query(ctx, gid)
		if err != nil || detail.Transaction.Status == Unknown {
			return err
		}
		if !detail.Transaction.Finished() {
			return ErrUnfinished
		}
		request := PayloadEdit{GID: gid, Forget: forget}
		for _, op := range detail.Ops {
			hash := sha256.Sum256(op.Payload)
			if slices.ContainsFunc(request.Replacements, func(r Replacement) bool { return bytes.Equal(r.OldHash, hash[:]) }) {
				continue
			}
			if edited := edit(op.Payload); !bytes.Equal(edited, op.Payload) {
				request.Replacements = append(request.Replacements, Replacement{hash[:], edited})
			}
		}
		var reply struct {
			Outdated bool `json:"outdated"`
		}
		err = c.call(ctx, http.MethodPost, "editPayloads", "", bytes.NewReader(jsonx.Marshal(request)), &reply)
		if errors.Is(err, errNoRoute) {
			return ErrCannotEdit
		}
		if err != nil || !reply.Outdated {
			return err
		}
	}
	return fmt.Errorf("DTM editPayloads: others kept editing %s", gid)
}

// PayloadSearch asks for one step of a search through the stored payloads.
type PayloadSearch struct {
	Text  []byte `json:"text"`
	After int64  `json:"after"`
}

// SearchStep has the gids that a step has found. Next is the After of the next step, or 0 at the end.
type SearchStep struct {
	GIDs []string `json:"gids"`
	Next int64    `json:"next"`
}

// SearchPayloads lists the transactions that have a text in a payload. It reads every payload that DTM has kept.
func (c Client) SearchPayloads(ctx context.Context, text []byte) (gids []string, _ error) {
	for search := (PayloadSearch{Text: text}); ; {
		var step SearchStep
		err := c.call(ctx, http.MethodPost, "searchPayloads", "", bytes.NewReader(jsonx.Marshal(search)), &step)
		if errors.Is(err, errNoRoute) {
			return nil, ErrCannotEdit
		}
		if gids, search.After = append(gids, step.GIDs...), step.Next; err != nil || step.Next == 0 {
			return slices.Compact(slices.Sorted(slices.Values(gids))), err
		}
	}
}

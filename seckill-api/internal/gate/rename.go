package gate

import (
	"context"
)

var renameScript = script("rename", "record", "gate")

// Rename gives some of a buyer's ended purchases to a pseudonym, whose holds have it already. Its error is ErrBusy during a rebuild.
func (r *Rebuilder) Rename(ctx context.Context, sale, buyer, pseudonym string, ids []string) error {
	if err := r.Upgrade(ctx, sale); err != nil {
		return err
	}
	return inSteps(ctx, ids, func(ctx context.Context, ids []string) error {
		args := []any{buyerField(buyer), buyerField(pseudonym)}
		for _, id := range ids {
			args = append(args, id)
		}
		renamed, err := r.store.run(ctx, r.store.onGate(renameScript, sale, args...)).Bool()
		if err == nil && !renamed {
			return ErrBusy
		}
		return err
	})
}

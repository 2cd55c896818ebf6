package salebranch

import (
	"context"
	"net/http"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
)

// vouched is the op of the row that records a Vouch. It is kept in the barrier table, to be purged with the gid's other rows.
const vouched = "vouched"

func (g *Guard) vouch(ctx context.Context, gid string) (rpc.None, error) {
	row := map[string]any{"gid": gid, "op": vouched, "reason": vouched, "branch_id": "", "barrier_id": "", "trans_type": ""}
	if err := g.db.WithContext(ctx).Table("barrier").Create(row).Error; !sqldb.IsDuplicate(err) {
		return rpc.None{}, err
	}
	return rpc.None{}, nil
}

// admitVouched exchanges the shared credential for the service's own, if the API has vouched for the gid.
func (g *Guard) admitVouched(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		gid := query.Get("gid")
		if !query.Has(barrierapi.CredentialParameter) && g.branchSecret.Signed(gid, r.Header.Get(barrierapi.CredentialHeader)) {
			var rows int64
			err := g.db.WithContext(r.Context()).Table("barrier").Where("gid = ? AND op = ?", gid, vouched).Count(&rows).Error
			if err == nil && rows > 0 {
				r.Header.Set(barrierapi.CredentialHeader, g.token.Sign(gid))
			}
		}
		next.ServeHTTP(w, r)
	})
}

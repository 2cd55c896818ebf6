package dtmapi

import (
	"context"
	"errors"
	"net/url"
	"time"
)

// Failure sums up the calls to one op that did not succeed, refusals included.
type Failure struct {
	GID       string    `json:"gid" gorm:"column:gid"`
	BranchID  string    `json:"branch_id"`
	Op        string    `json:"op"`
	Calls     int       `json:"calls"`
	LastError string    `json:"last_error"`
	LastTime  time.Time `json:"last_time"`
}

// Failures lists the failed calls of some transactions, the latest last. Only our orchestrator
// records them: recorded is false for an unmodified DTM.
func (c Client) Failures(ctx context.Context, gids ...string) (failures []Failure, recorded bool, err error) {
	var reply struct {
		Failures []Failure `json:"failures"`
	}
	err = c.get(ctx, "failures", url.Values{"gid": gids}, &reply)
	if errors.Is(err, errNoRoute) {
		return nil, false, nil
	}
	return reply.Failures, err == nil, err
}

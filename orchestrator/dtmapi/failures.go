package dtmapi

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"
)

// gidsPerRequest keeps a URL within what servers and proxies take.
const gidsPerRequest = 50

// Failure sums up the calls to one op that did not succeed, refusals included.
type Failure struct {
	GID       string    `json:"gid" gorm:"column:gid"`
	BranchID  string    `json:"branch_id"`
	Op        string    `json:"op"`
	Calls     int       `json:"calls"`
	LastError string    `json:"last_error"`
	LastTime  time.Time `json:"last_time"`
}

// Failures lists the failed calls of some transactions, each one's latest last. Only our orchestrator
// records them: recorded is false for an unmodified DTM.
func (c Client) Failures(ctx context.Context, gids ...string) (failures []Failure, recorded bool, err error) {
	for some := range slices.Chunk(gids, gidsPerRequest) {
		var reply struct {
			Failures []Failure `json:"failures"`
		}
		err := c.get(ctx, "failures", url.Values{"gid": some}, &reply)
		if errors.Is(err, errNoRoute) {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		failures = append(failures, reply.Failures...)
	}
	return failures, true, nil
}

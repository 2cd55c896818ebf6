package dtmapi

import (
	"context"
	"net/url"
	"time"

	"seckill/internal/redact"
)

// Status is where a global transaction, or one op of a branch, stands.
type Status string

// DTM's statuses. Only Succeed and Failed are outcomes.
const (
	// Unknown is the status of a gid that DTM has no record of.
	Unknown   Status = ""
	Prepared  Status = "prepared"
	Submitted Status = "submitted"
	Aborting  Status = "aborting"
	Succeed   Status = "succeed"
	Failed    Status = "failed"
)

// Transaction is DTM's record of a global transaction.
type Transaction struct {
	GID              string     `json:"gid"`
	Type             string     `json:"trans_type"`
	Status           Status     `json:"status"`
	RollbackReason   string     `json:"rollback_reason,omitzero"`
	Result           string     `json:"result,omitzero"`
	CheckURL         string     `json:"query_prepared,omitzero"`
	CustomData       string     `json:"custom_data,omitzero"`
	CreateTime       time.Time  `json:"create_time"`
	UpdateTime       time.Time  `json:"update_time"`
	FinishTime       *time.Time `json:"finish_time,omitzero"`
	RollbackTime     *time.Time `json:"rollback_time,omitzero"`
	NextCronTime     *time.Time `json:"next_cron_time,omitzero"`
	NextCronInterval int64      `json:"next_cron_interval,omitzero"`
}

// redact is applied to every transaction that is read, so that no reader has to remember it.
func (t *Transaction) redact() { t.RollbackReason = redact.URLs(t.RollbackReason) }

// Finished reports whether DTM will do no more for the transaction.
func (t Transaction) Finished() bool { return t.Status == Succeed || t.Status == Failed }

// StoppedResult is the Result with which our orchestrator marks a force stop.
const StoppedResult = "force-stopped"

// ForceStopped reports whether DTM was told to give the transaction up. An unmodified DTM leaves no mark,
// so there a stop shows only as a rollback without a reason. A dropped message never has a reason.
func (t Transaction) ForceStopped() bool {
	return t.Status == Failed && (t.Result == StoppedResult || t.RollbackReason == "" && t.Type != "msg")
}

// Op is one op of one branch: its action, compensation, confirm or cancel.
type Op struct {
	BranchID   string     `json:"branch_id"`
	Op         string     `json:"op"`
	URL        string     `json:"url"`
	Status     Status     `json:"status"`
	Payload    []byte     `json:"bin_data,omitzero"`
	CreateTime *time.Time `json:"create_time,omitzero"`
	FinishTime *time.Time `json:"finish_time,omitzero"`
}

// Detail is a transaction with its ops, in the order in which DTM stored them.
type Detail struct {
	Transaction Transaction `json:"transaction"`
	Ops         []Op        `json:"branches"`
}

// Find reads a transaction without its payloads. Its status is Unknown if DTM has no such gid.
func (c Client) Find(ctx context.Context, gid string) (Transaction, error) {
	var reply struct {
		Transactions []Transaction `json:"transactions"`
	}
	if err := c.get(ctx, "all", url.Values{"gid": {gid}}, &reply); err != nil || len(reply.Transactions) == 0 {
		return Transaction{}, err
	}
	reply.Transactions[0].redact()
	return reply.Transactions[0], nil
}

// Query reads a transaction with its ops. Its status is Unknown if DTM has no such gid.
func (c Client) Query(ctx context.Context, gid string) (detail Detail, err error) {
	err = c.get(ctx, "query", url.Values{"gid": {gid}}, &detail)
	detail.Transaction.redact()
	return detail, err
}

// RetryNow makes an unfinished transaction due at once.
func (c Client) RetryNow(ctx context.Context, gid string) error {
	return c.post(ctx, "resetNextCronTime", map[string]string{"gid": gid})
}

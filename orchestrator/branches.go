package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli"
	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/gin-gonic/gin"
	"github.com/go-resty/resty/v2"

	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/internal/rpc"
	"seckill/orchestrator/dtmapi"
)

const (
	requestSeconds = 3
	// DTM keeps a client for each timeout that a transaction asks for. Past this one it makes its own.
	maxRequestSeconds = 120
	maxErrorBytes     = 500
	maxGIDsPerRequest = 1000
)

// installBranchClients replaces the clients with which DTM calls branches. Its own keep few
// connections, have no default timeout, and marshal each payload again for a debug line.
func (s *store) installBranchClients() {
	for seconds := range maxRequestSeconds + 1 {
		timeout := time.Duration(cmp.Or(seconds, requestSeconds)) * time.Second
		client := resty.NewWithClient(&http.Client{Transport: rpc.Transport, Timeout: timeout}).
			SetDisableWarn(true).
			OnError(func(request *resty.Request, err error) {
				if wrapped, ok := errors.AsType[*url.Error](err); ok {
					wrapped.URL = redact.URLs(wrapped.URL) // DTM repeats this error in its reply to a submit
					err = wrapped.Err                      // the op has its URL already
				}
				if errors.Is(err, context.DeadlineExceeded) {
					err = fmt.Errorf("timed out after %v", timeout)
				}
				s.recordFailure(request, "no reply: "+err.Error())
			}).
			OnAfterResponse(func(_ *resty.Client, response *resty.Response) error {
				if dtmcli.HTTPResp2DtmError(response) != nil {
					s.recordFailure(response.Request, response.Status()+" "+response.String())
				}
				return nil
			})
		*dtmimp.GetRestyClient2(time.Duration(seconds) * time.Second) = *client
	}
}

// recordFailure counts a call that did not succeed. A call that did costs nothing.
func (s *store) recordFailure(request *resty.Request, reason string) {
	call := request.QueryParam
	err := s.write(write{gid: call.Get("gid"), plan: func(changes *script, _ lockedRow) error {
		changes.statement(countFailures).addRow(call.Get("gid"), call.Get("branch_id"), call.Get("op"), 1, readable(reason, maxErrorBytes), changes.now)
		return nil
	}})
	if err != nil {
		slog.Debug("a branch's failure went unrecorded", "gid", call.Get("gid"), "error", err)
	}
}

// serveFailures lists the failed calls of each transaction named by a gid parameter.
func (s *Service) serveFailures(c *gin.Context) {
	gids := c.QueryArray("gid")
	if len(gids) > maxGIDsPerRequest {
		problem.Write(c.Writer, c.Request, problem.New(problem.Invalid, "gid: at most %d at once", maxGIDsPerRequest))
		return
	}
	ctx, cancel := bounded(c.Request.Context())
	defer cancel()
	failures := []dtmapi.Failure{}
	if err := s.store.db.WithContext(ctx).Table("branch_failures").Where("gid IN ?", gids).Order("last_time").Find(&failures).Error; err != nil {
		problem.Write(c.Writer, c.Request, fmt.Errorf("read the failures: %w", err))
		return
	}
	c.JSON(http.StatusOK, gin.H{"failures": failures})
}

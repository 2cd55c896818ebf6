package flow

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/dtm-labs/client/dtmcli"
	"github.com/go-resty/resty/v2"

	"seckill/barrier-sql/barrierapi"
	_ "seckill/internal/dtmlog" // dtmcli logs through it
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

const (
	// A TCC whose settler has died is cancelled by DTM after this long, unless another settler aborts it first.
	tccTimeoutSeconds = 10
	retrySeconds      = 2
	maxReasonBytes    = 500 // DTM's column holds 1,024 characters
)

// Config says where DTM and the branches are.
type Config struct {
	DTM dtmapi.Client
	// Stock and Orders are the URLs of the two branches that every transaction has.
	Stock, Orders string
	// Extra maps a metadata key to the URL of a branch for the transactions that mention it.
	Extra        map[string]string
	BranchSecret secret.Pair
}

// Flows runs global transactions.
type Flows struct{ config Config }

// dtmcli has one HTTP client for the whole process, and no place for a token.
var (
	dtmTokens       sync.Map // by DTM's URL
	configureClient = sync.OnceFunc(func() {
		dtmcli.GetRestyClient().SetTransport(rpc.Transport).SetTimeout(rpc.Timeout).OnBeforeRequest(addDTMToken)
	})
)

// New returns flows that run on the DTM of config.
func New(config Config) *Flows {
	configureClient()
	dtmTokens.Store(config.DTM.URL, config.DTM.Token)
	return &Flows{config: config}
}

// addDTMToken looks the URL up, because the same client also calls branches, which must not get the token.
func addDTMToken(_ *resty.Client, request *resty.Request) error {
	server := request.URL[:max(strings.LastIndexByte(request.URL, '/'), 0)]
	if token, found := dtmTokens.Load(server); found {
		request.SetAuthToken(token.(string))
	}
	return nil
}

func (f *Flows) options(gid string) dtmcli.TransOptions {
	return dtmcli.TransOptions{
		WaitResult:    true,
		RetryInterval: retrySeconds,
		BranchHeaders: map[string]string{barrierapi.CredentialHeader: f.config.BranchSecret.Sign(gid)},
	}
}

func rollbackReason(branch string, err error) error {
	reason := fmt.Sprintf("try of %s: %v", branch, err)
	return errors.New(strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], ""))
}

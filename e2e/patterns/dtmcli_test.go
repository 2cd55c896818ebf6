package patterns_test

import (
	"strings"
	"testing"

	"github.com/dtm-labs/client/dtmcli"
	"github.com/go-resty/resty/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	_ "seckill/internal/dtmlog" // dtmcli logs through it
	"seckill/lab/bank"
)

// callWithDTMsClient follows docs/transactions.md.
func (s *system) callWithDTMsClient(t *testing.T) {
	dtmcli.GetRestyClient().OnBeforeRequest(func(_ *resty.Client, request *resty.Request) error {
		if strings.HasPrefix(request.URL, s.DTM.URL+"/") {
			request.SetAuthToken(s.DTM.Token)
		}
		return nil
	})
	options := func(gid string) dtmcli.TransOptions {
		return dtmcli.TransOptions{WaitResult: true, BranchHeaders: map[string]string{barrierapi.CredentialHeader: barrierapi.Sign(s.Secret, gid)}}
	}
	one := func(gid string) bank.Transfer {
		return bank.Transfer{ID: gid, Pattern: "dtmcli", Amount: 1, Account: 1}
	}
	credit := s.URLs[bank.West] + "/branch"

	saga := dtmcli.NewSaga(s.DTM.URL, "its-saga").Add(credit, credit, one("its-saga"))
	saga.TransOptions = options(saga.Gid)
	require.NoError(t, saga.Submit())
	message := dtmcli.NewMsg(s.DTM.URL, "its-message").Add(credit, one("its-message"))
	message.TransOptions = options(message.Gid)
	require.NoError(t, message.Submit())
	require.NoError(t, dtmcli.TccGlobalTransaction2(s.DTM.URL, "its-tcc", func(tcc *dtmcli.Tcc) { tcc.TransOptions = options(tcc.Gid) },
		func(tcc *dtmcli.Tcc) (*resty.Response, error) {
			url := s.URLs[bank.West] + "/tcc"
			return tcc.CallBranch(one(tcc.Gid), url, url, url)
		}))
	assert.Equal(t, []string{"its-message", "its-saga", "its-tcc"}, s.tables[bank.West].Column("SELECT id FROM bookings WHERE pattern = 'dtmcli' ORDER BY id"))
}

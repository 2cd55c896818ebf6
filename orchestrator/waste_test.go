package orchestrator

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/stretchr/testify/require"

	"seckill/internal/rpc"
)

func TestBodyIsReadOnlyByTheRouteThatNeedsIt(t *testing.T) {
	t.Parallel()
	body, reply := strings.NewReader("unread"), httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodPost, "/api/ping", body)
	request.Header.Set("Authorization", "Bearer "+token)
	open(t).Handler().ServeHTTP(reply, request)
	require.Equal(t, http.StatusOK, reply.Code)
	require.Equal(t, len("unread"), body.Len())
}

// watchedBody notes whether it was marshalled as well as sent.
type watchedBody struct {
	*strings.Reader
	marshalled bool
}

func (b *watchedBody) MarshalJSON() ([]byte, error) {
	b.marshalled = true
	return []byte("null"), nil
}

func TestBranchCallsShareConnectionsAndMarshalNothing(t *testing.T) {
	t.Parallel()
	open(t)
	for _, timeout := range []time.Duration{0, 30 * time.Second} {
		client, body := dtmimp.GetRestyClient2(timeout), &watchedBody{Reader: strings.NewReader("a")}
		_, err := client.R().SetBody(body).Post(newBranch(t, 200).url)
		require.NoError(t, err)
		require.False(t, body.marshalled)
		require.Same(t, rpc.Transport, client.GetClient().Transport)
	}
}

// Package ops_test checks what operators rely on: bounds, closed doors, rotation, retention, backup and restore.
package ops_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes one request, with at most one header.
func send(t *testing.T, method, url, header, value string, body []byte) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	require.NoError(t, err)
	if value != "" {
		request.Header.Set(header, value)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{status: response.StatusCode, header: response.Header, body: string(text)}
}

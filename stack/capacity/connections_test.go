package capacity_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/capacity"
)

func TestAFullListenerClosesTheLongestIdleAndNeverABusyConnection(t *testing.T) {
	busy, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(nil)
	connections := capacity.Limit(server.Listener, 3)
	server.Listener, server.Config.ConnContext, server.Config.ConnState = connections, connections.ConnContext, connections.ConnState
	server.Config.Handler = connections.Handler(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(busy)
			<-release
		}
	}))
	server.Start()
	defer server.Close()
	dial := func() net.Conn {
		connection, err := net.Dial("tcp", connections.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = connection.Close() })
		return connection
	}
	ask := func(connection net.Conn, path string) {
		_, _ = io.WriteString(connection, "GET "+path+" HTTP/1.0\r\n\r\n")
	}
	reply := func(connection net.Conn) string {
		text, _ := io.ReadAll(connection)
		return string(text)
	}

	oldest := dial()
	ask(oldest, "/slow")
	<-busy
	longestIdle, idle, newcomer := dial(), dial(), dial()
	ask(newcomer, "/")
	assert.Contains(t, reply(newcomer), "200 OK")
	assert.Empty(t, reply(longestIdle))
	ask(idle, "/")
	assert.Contains(t, reply(idle), "200 OK")
	close(release)
	assert.Contains(t, reply(oldest), "200 OK")
}

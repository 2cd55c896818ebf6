package ops_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// dial opens a connection that lasts until the test ends, and sends text on it.
func dial(t *testing.T, url, text string) net.Conn {
	t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, err = connection.Write([]byte(text))
	require.NoError(t, err)
	return connection
}

func TestNoCrowdTakesTheLastDescriptors(t *testing.T) {
	t.Parallel()
	const files, crowd = 1024, 1100
	limited := filepath.Join(t.TempDir(), "seckill")
	require.NoError(t, os.WriteFile(limited, fmt.Appendf(nil, "#!/bin/sh\nulimit -n %d\nexec %q \"$@\"\n", files, stacktest.Binary(t)), 0o700))
	stack := stacktest.Stack(t, rig.Options{Binary: limited, Settings: map[string]string{"SECKILL_RATE": "0"}})
	const slowBody = " HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json\r\nContent-Length: 100\r\n"

	for name, text := range map[string]string{
		"silent":                      "",
		"idle after a request":        "GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n",
		"slow with its headers":       "GET /healthz HTTP/1.1\r\nHo",
		"slow with a payment, unpaid": "POST /v1/admin/orders/1/payment" + slowBody + "\r\n{",
	} {
		t.Run(name, func(t *testing.T) {
			for range crowd {
				dial(t, stack.URL, text)
			}
			s := saletest.New(t, stack, batch.Saga, 1)
			s.Pay(s.Order("li", "key"))
			s.Clean()
		})
	}

	t.Run("a payment passes requests that never end", func(t *testing.T) {
		s := saletest.New(t, stack, batch.Saga, 1)
		id := s.Order("li", "key")
		var last net.Conn
		for range crowd {
			last = dial(t, stack.URL, "POST /v1/sales/"+s.ID+"/purchases"+slowBody+"Authorization: Bearer "+stack.Token("slow")+"\r\n\r\n{")
		}
		shed, err := http.ReadResponse(bufio.NewReader(last), nil)
		require.NoError(t, err)
		defer shed.Body.Close()
		assert.Equal(t, http.StatusServiceUnavailable, shed.StatusCode)
		s.Pay(id)
		assert.Equal(t, http.StatusOK, send(t, http.MethodGet, stack.URL+"/readyz", "", "", nil).status)
	})

	log, err := os.ReadFile(stack.Process(rig.API).Log)
	require.NoError(t, err)
	assert.Contains(t, string(log), "open_files=1024 connections=348")
	assert.NotContains(t, string(log), "too many open files")
}

//go:build generators

package shop_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests download the generators, so they have a target of their own: make test-clients.

func TestGeneratedGoClientWorksAsItComes(t *testing.T) {
	runClient(t, "testdata/go-client", `
		go mod init client
		go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -generate types,client -package main -o api.go openapi.json
		go mod tidy
		go run .`)
}

func TestGeneratedTypeScriptClientWorksAsItComes(t *testing.T) {
	runClient(t, "testdata/ts-client", `
		npm install --no-audit --no-fund
		npx openapi-typescript openapi.json -o api.d.ts
		npx tsc
		node client.js`)
}

// runClient runs script in a copy of folder, beside the stack's OpenAPI document.
func runClient(t *testing.T, folder, script string) {
	t.Helper()
	stack, dir, sale := sharedStack(t), t.TempDir(), newID()
	require.NoError(t, os.CopyFS(dir, os.DirFS(folder)))
	document := newBrowser(t, stack).send("", "GET /openapi.json", "").is(http.StatusOK).body
	require.NoError(t, os.WriteFile(filepath.Join(dir, "openapi.json"), document, 0o600))
	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir, shell.Env = dir, append(os.Environ(),
		"SECKILL_URL="+stack.URL, "SECKILL_OPERATOR_TOKEN="+stack.OperatorToken, "BUYER_TOKEN="+stack.Token(sale), "SALE="+sale)
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), `after a new price, the sale ends in 2999
the purchase is ordered
the order is paid
a second purchase gets limit_reached
the sale has no end
`)
}

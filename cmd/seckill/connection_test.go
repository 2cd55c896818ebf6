package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
	"seckill/stack/local"
)

func TestTheLocalStacksTokenGoesOnlyToTheLocalStack(t *testing.T) {
	here := localStack{Dir: t.TempDir()}
	_, err := connection{localStack: here}.shop()
	require.ErrorContains(t, err, "SECKILL_URL is not set, and no stack is ready")

	dir, err := local.Open(t.Context(), here.Dir)
	require.NoError(t, err)
	defer dir.Close()
	require.NoError(t, dir.Publish(map[string]string{"SECKILL_URL": "http://own", "SECKILL_OPERATOR_TOKEN": "own token"}))

	client, err := connection{localStack: here}.shop()
	require.NoError(t, err)
	require.Equal(t, shopapi.Client{URL: "http://own", Token: "own token"}, client)
	_, err = connection{localStack: here, URL: "http://other"}.shop()
	require.ErrorContains(t, err, "SECKILL_OPERATOR_TOKEN must be too")
	client, err = connection{localStack: here, URL: "http://other", OperatorToken: "other token"}.shop()
	require.NoError(t, err)
	require.Equal(t, shopapi.Client{URL: "http://other", Token: "other token"}, client)
}

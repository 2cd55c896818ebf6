package main

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/servetest"
)

func TestMoneyMovesOnceOrNotAtAll(t *testing.T) {
	stack := servetest.Start(t)
	east, west := stack.Database("east"), stack.Database("west")
	t.Setenv("EAST_DSN", east)
	t.Setenv("WEST_DSN", west)
	for _, step := range []struct {
		gid, to string
		amount  uint32
		outcome string
	}{
		{"first", "bo", 30, "committed"},
		{"first", "bo", 30, "committed"},
		{"too-much", "bo", 71, "refused at debit: insufficient_funds"},
		{"stranger", "nobody", 5, "refused at credit: no_such_account"},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		outcome, err := run(t.Context(), listener, step.gid, Transfer{From: "ann", To: step.to, Amount: step.amount})
		require.NoError(t, err)
		assert.Equal(t, step.outcome, outcome.String())
		assert.Equal(t, []string{"70"}, stack.Column(east, "SELECT balance FROM accounts"), step.gid)
		assert.Equal(t, []string{"130"}, stack.Column(west, "SELECT balance FROM accounts"), step.gid)
	}
	assert.Equal(t, []string{"action", "compensate"}, stack.Column(east, "SELECT reason FROM barrier WHERE gid = 'stranger' ORDER BY op"),
		"the money was taken, and then given back")
}

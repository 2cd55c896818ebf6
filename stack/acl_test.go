package stack_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

func TestTheDocumentedRedisACLIsEnoughAndStartUpNamesWhatAnotherLacks(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/deployment.md")
	require.NoError(t, err)
	documented := regexp.MustCompile(`(?m)^ACL SETUSER seckill on >PASSWORD (.*)`).FindStringSubmatch(string(page))
	require.NotNil(t, documented)
	server, err := servers.StartRedis(t.Context(), servers.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	defer server.Kill()
	setUser := func(name, except string) (url string) {
		command := []any{"ACL", "SETUSER", name, "reset", "on", ">hunter2"}
		for rule := range strings.FieldsSeq(documented[1] + " " + except) {
			command = append(command, rule)
		}
		require.NoError(t, server.Do(t.Context(), command...).Err())
		return "redis://" + name + ":hunter2@" + server.Address
	}

	stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{
		"SECKILL_REDIS_URL": setUser("seckill", ""), "SECKILL_REDIS_PREFIX": "seckill", "SECKILL_RATE": "0",
	}})
	sellOut(t, stack)
	require.NoError(t, server.Wipe(t.Context()))
	require.Equal(t, "sold_out", fixture.Outcome(saletest.At(t, stack, "saga").Insist("after the wipe", "key")))
	assert.Empty(t, server.Do(t.Context(), "ACL", "LOG").Val(), "commands that Redis denied")

	for except, lacks := range map[string]string{
		"resetchannels": "the channels seckill:*", "resetkeys": "the keys seckill:*", "-@scripting": "EVAL, EVALSHA",
		"-hincrby -subscribe": "HINCRBY, SUBSCRIBE", "-info": "INFO",
	} {
		output := refused(t, append(stack.Env(), "SECKILL_REDIS_URL="+setUser("lacking", except)), "--role=api", "--port=0")
		assert.Contains(t, output, "may not use "+lacks+"; it needs the ACL rules: "+documented[1])
		assert.NotContains(t, output, "hunter2")
	}
}

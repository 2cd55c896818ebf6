package redisconn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"seckill/seckill-api/redisconn"
)

func TestOnlySentinelAndClusterURLsAreReplicated(t *testing.T) {
	for url, want := range map[string]bool{
		"redis://n1?cluster=true": true, "rediss://:pw@n1:1?addr=n2:2": true, "redis://s1?master_name=gate": true,
		"redis://host/0": false, "redis://:%zz@host": false,
	} {
		assert.Equal(t, want, redisconn.Replicated(url), url)
	}
}

func FuzzParseInfo(f *testing.F) {
	f.Add("# Replication\r\nrole:master\r\nslave0:ip=::1,port=1\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name, value := range redisconn.ParseInfo(text) {
			assert.Contains(t, text, name+":"+value)
		}
	})
}

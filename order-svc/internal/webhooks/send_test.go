package webhooks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The check is called by itself, so nothing is dialled.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for _, address := range []string{"169.254.1.1:80", "[::ffff:169.254.1.1]:80", "[fe80::1]:443"} {
		assert.Error(t, refuseLinkLocal("tcp", address, nil), address)
	}
	assert.NoError(t, refuseLinkLocal("tcp", "127.0.0.1:80", nil))
}

func TestBackoffDoublesUpToAMinute(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 50_000: time.Minute} {
		assert.Equal(t, want, backoff(failures))
	}
}

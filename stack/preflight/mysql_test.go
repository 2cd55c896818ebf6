package preflight

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The servers that the tests can start all enforce CHECK, so older ones are known by their version strings.
func TestServersThatIgnoreCheckConstraintsAreKnown(t *testing.T) {
	for version, enforces := range map[string]bool{
		"5.7.44-log": false, "8.0.15": false, "8.0.16": true, "8.0.36-28": true, "8.4.0": true, "9.6.0": true,
		"10.1.48-MariaDB": false, "10.11.19-MariaDB-0+deb12u1": true, "": false,
	} {
		assert.Equal(t, enforces, enforcesChecks(version), version)
	}
}

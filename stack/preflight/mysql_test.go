package preflight

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestServersThatAreTooOldAreKnownByTheirVersion(t *testing.T) {
	for version, want := range map[string]bool{
		"5.7.44-log": false, "8.0.15": false, "8.0.16": true, "8.0.36-28": true, "8.4.0": true, "9.6.0": true, "": false,
		"10.1.48-MariaDB": false, "10.5.29-MariaDB-0+deb11u1": false, "10.6.0-MariaDB": true, "10.11.19-MariaDB-0+deb12u1": true, "11.4.2-MariaDB": true,
	} {
		assert.Equal(t, want, supported(version), version)
	}
}

package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// Find returns the path of the first of names that is installed, or an error that names its Debian package.
func Find(debianPackage string, names ...string) (string, error) {
	for _, name := range names {
		// Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH.
		for _, candidate := range []string{name, filepath.Join("/usr/sbin", name)} {
			if path, err := exec.LookPath(candidate); err == nil {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%s is not on the PATH: install it (on Debian: sudo apt-get install %s)", names[0], debianPackage)
}

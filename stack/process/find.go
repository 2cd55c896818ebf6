package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// Find returns the path of the first of names that is installed, or an error that names its Debian package.
func Find(debianPackage string, names ...string) (string, error) {
	// Debian keeps servers in /usr/sbin, which is not on an ordinary user's PATH. One that is on the PATH comes first.
	for _, folder := range []string{"", "/usr/sbin"} {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return filepath.Abs(path)
			}
		}
	}
	return "", fmt.Errorf("%s is not on the PATH: install it (on Debian: sudo apt-get install %s)", names[0], debianPackage)
}

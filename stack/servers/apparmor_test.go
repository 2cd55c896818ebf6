package servers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
)

// A test cannot load an AppArmor profile, so a script stands in for a server that one confines.
func TestAConfinedServerIsToldHowToReachItsDirectory(t *testing.T) {
	program, dir := filepath.Join(t.TempDir(), "mysqld"), t.TempDir()
	script := "#!/bin/sh\n[ \"$2\" = --version ] && exit\necho \"mysqld: Can't create directory (OS errno 13 - Permission denied)\"\nexit 1\n"
	require.NoError(t, os.WriteFile(program, []byte(script), 0o700))

	_, err := servers.StartMySQL(t.Context(), servers.Options{Dir: dir, MySQLProgram: program})
	require.ErrorContains(t, err, `/etc/apparmor.d/local/usr.sbin.mysqld the line:  "`+dir+`/{,**}" rwk,`)
	require.ErrorContains(t, err, "sudo apparmor_parser -r /etc/apparmor.d/usr.sbin.mysqld")
}

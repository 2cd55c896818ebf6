package servers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const appArmorProfiles = "/etc/apparmor.d"

// explainConfinement adds what to do if AppArmor keeps the server out of dir, as Ubuntu's profiles do.
// A confined server may be unable even to write its log, so an active profile is reason enough.
func explainConfinement(err error, program, dir string) error {
	name := filepath.Base(program)
	profiles, _ := filepath.Glob(filepath.Join(appArmorProfiles, "*"+name))
	enabled, _ := os.ReadFile("/sys/module/apparmor/parameters/enabled")
	active := len(profiles) > 0 && strings.HasPrefix(string(enabled), "Y")
	if !active && !strings.Contains(err.Error(), "Permission denied") {
		return err
	}
	profile := "usr.sbin." + name
	if len(profiles) > 0 {
		profile = filepath.Base(profiles[0])
	}
	return fmt.Errorf(`%w
If AppArmor confines %s to its usual folders, as it does on Ubuntu, allow this one and start again:
  add to %[3]s/local/%[4]s the line:  "%[5]s/{,**}" rwk,
  then run:  sudo apparmor_parser -r %[3]s/%[4]s`, err, name, appArmorProfiles, profile, dir)
}

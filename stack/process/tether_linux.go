package process

import "syscall"

// tether puts a child in its own process group, out of reach of the terminal's Ctrl-C,
// and has the kernel kill it if we die first.
func tether() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

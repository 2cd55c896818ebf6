//go:build !linux

package process

import "syscall"

// tether puts a child in its own process group, out of reach of the terminal's Ctrl-C.
// Only Linux can also end it when we are killed.
func tether() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is the newest heading of CHANGELOG.md.
const version = "0.3.0"

type versionCommand struct{}

func (versionCommand) Run() error {
	commit := ""
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			}
		}
	}
	fmt.Printf("seckill %s (%s%s, %s/%s)\n", version, commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}

package main

type labCommand struct {
	List  labListCommand `cmd:"" help:"List the experiments."`
	Play  labRunCommand  `cmd:"" name:"run" help:"Run one experiment. Exits 0 if all went as predicted."`
	Chaos chaosCommand   `cmd:"" help:"Break a stack under a crowd, then check every promise. Exits 0 only if none was broken."`
}

package main

type labCommand struct {
	Chaos chaosCommand `cmd:"" help:"Break a stack under a crowd, then check every promise. Exits 0 only if none was broken."`
}

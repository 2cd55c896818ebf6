package main

type labCommand struct {
	List    labListCommand    `cmd:"" help:"List the experiments."`
	Play    labRunCommand     `cmd:"" name:"run" help:"Run one experiment. Exits 0 if all went as predicted."`
	Inject  labInjectCommand  `cmd:"" help:"Follow one purchase while one fault of your choice hits one of its calls."`
	Compare labCompareCommand `cmd:"" help:"Measure saga, TCC, XA, AT and the message side by side, with two plain writes as the control."`
	Chaos   chaosCommand      `cmd:"" help:"Break a stack under a crowd, then check every promise. Exits 0 only if none was broken."`

	CompareCaller labCompareCallerCommand `cmd:"" hidden:""`
}

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"seckill/stack/local"
)

type envCommand struct{ localStack }

func (c envCommand) Run() error {
	variables, err := local.Running(c.Dir)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Printf("export %s='%s'\n", name, strings.ReplaceAll(variables[name], "'", `'\''`))
	}
	return nil
}

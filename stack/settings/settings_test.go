package settings_test

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/settings"
)

func TestEveryFlagIsAVariableOfTheSameName(t *testing.T) {
	parser, err := kong.New(&settings.Settings{}, kong.NoDefaultHelp())
	require.NoError(t, err)
	require.NotEmpty(t, parser.Model.Flags)
	for _, flag := range parser.Model.Flags {
		require.Len(t, flag.Envs, 1, flag.Name)
		assert.Equal(t, "--"+flag.Name, settings.Flag(flag.Envs[0]))
	}
}

func TestDeploymentPageListsEverySetting(t *testing.T) {
	page, err := os.ReadFile("../../docs/deployment.md")
	require.NoError(t, err)
	var rows []string
	for variable := range settings.Variables(&settings.Settings{}) {
		roles := cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(variable.Roles), "[]"), " ", ", "), "all")
		fallback := ""
		if variable.Needed {
			fallback = "required"
		} else if variable.Default != "" {
			fallback = "`" + variable.Default + "`"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |", variable.Name, roles, fallback))
	}
	assert.ElementsMatch(t, rows, regexp.MustCompile("(?m)^\\| `SECKILL_\\w+` \\|.*?\\|.*?\\|").FindAllString(string(page), -1))
}

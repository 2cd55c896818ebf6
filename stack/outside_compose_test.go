//go:build outside

package stack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

// composeFile is docker-compose.yml as docker-compose resolves it.
type composeFile struct {
	Services map[string]struct {
		Image, User string
		Command     []string
		Environment map[string]string
		Healthcheck struct{ Test []string }
		DependsOn   map[string]any `json:"depends_on"`
		Ports       []any
		Volumes     []any
		Configs     []struct{ Source string }
	}
	Configs map[string]struct{ Content string }
}

func readCompose(t *testing.T, profiles string) (file composeFile) {
	t.Helper()
	secrets := filepath.Join(t.TempDir(), "env")
	require.NoError(t, statefile.Write(secrets, run(t, nil, "scripts/compose-secrets")))
	resolved := run(t, map[string]string{"COMPOSE_PROFILES": profiles}, tool(t, "conda/bin/docker-compose"), "--env-file", secrets, "config", "--format", "json")
	require.NoError(t, json.Unmarshal([]byte(resolved), &file))
	return file
}

func TestOutsideComposeFileIsClosedByDefault(t *testing.T) {
	withoutSecrets := exec.Command(tool(t, "conda/bin/docker-compose"), "--file", "../docker-compose.yml", "--env-file", "/dev/null", "config")
	withoutSecrets.Env = rig.Environment(nil)
	output, err := withoutSecrets.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "run make .env")

	file := readCompose(t, "rabbitmq")
	assert.Regexp(t, "^amqp://seckill:[0-9a-f]{64}@rabbitmq:5672/$", file.Services["api"].Environment["SECKILL_RABBITMQ_URL"])
	require.Contains(t, file.Services, "rabbitmq")
	for name, service := range file.Services {
		assert.NotEmpty(t, service.Healthcheck.Test, name)
		assert.Equal(t, name == "api" || name == "console", len(service.Ports) > 0, "what %s publishes", name)
		if service.Image != "" {
			assert.NotContains(t, []string{"", "root", "0"}, service.User, name)
			assert.NotEmpty(t, service.Volumes, name)
			continue
		}
		for variable := range settings.Variables(&settings.Settings{}) {
			_, given := service.Environment[variable.Name]
			assert.False(t, given && !variable.ReadBy(settings.Role(name)), "%s is given %s", name, variable.Name)
		}
	}
}

// Each service runs as a plain process with the file's command, variables, ports and health check.
// It gets a loopback address of its own in place of a container's.
func TestOutsideComposeSettingsRunASale(t *testing.T) {
	requireLoopbackOnly(t)
	plain := &plainCompose{t: t, file: readCompose(t, ""), addresses: map[string]string{}, started: map[string]bool{}}
	for name := range plain.file.Services {
		plain.addresses[name] = fmt.Sprint("127.0.1.", len(plain.addresses)+1)
	}
	var all settings.Settings
	for name := range plain.file.Services {
		plain.up(name)
		all.Take(plain.variables(name))
	}
	sellOut(t, rig.Attach(all))
}

type plainCompose struct {
	t         *testing.T
	file      composeFile
	addresses map[string]string
	started   map[string]bool
}

func (p *plainCompose) up(name string) {
	service, exists := p.file.Services[name]
	if !exists || p.started[name] {
		return
	}
	p.started[name] = true
	for dependency := range service.DependsOn {
		p.up(dependency)
	}
	program := &process.Process{Name: name, Env: rig.Environment(p.variables(name))}
	switch image, _, _ := strings.Cut(service.Image, ":"); image {
	case "mysql":
		program.Path, program.Args = tool(p.t, "conda/bin/mysqld"), slices.Concat(p.installMySQL(name), service.Command[1:])
	case "redis":
		program.Path, program.Args = p.find(service.Command[0]), slices.Concat(service.Command[1:], []string{"--bind", p.addresses[name]})
	default:
		program.Path, program.Args = stacktest.Binary(p.t), service.Command
	}
	checker, args := p.find(service.Healthcheck.Test[1]), strings.Fields(p.localize(name, strings.Join(service.Healthcheck.Test[2:], " ")))
	program.Ready = func(ctx context.Context) error {
		check := exec.CommandContext(ctx, checker, args...)
		check.Env = program.Env
		return check.Run()
	}
	start(p.t, program)
}

// installMySQL does what the image's entry point does, and returns the arguments that find its work.
func (p *plainCompose) installMySQL(name string) []string {
	service, dir := p.file.Services[name], p.t.TempDir()
	setup := fmt.Sprintf("ALTER USER root@localhost IDENTIFIED BY '%s';\nCREATE DATABASE %[2]s;\nCREATE USER %[3]s IDENTIFIED BY '%[4]s';\nGRANT ALL ON %[2]s.* TO %[3]s;\n",
		service.Environment["MYSQL_ROOT_PASSWORD"], service.Environment["MYSQL_DATABASE"], service.Environment["MYSQL_USER"], service.Environment["MYSQL_PASSWORD"])
	for _, config := range service.Configs {
		setup += p.file.Configs[config.Source].Content
	}
	require.NoError(p.t, statefile.Write(dir+"/setup.sql", setup))
	args := []string{"--no-defaults", "--user=root", "--tmpdir=.", "--datadir=" + dir + "/data"}
	run(p.t, nil, tool(p.t, "conda/bin/mysqld"), append(args, "--initialize-insecure")...)
	return append(args, "--init-file="+dir+"/setup.sql", "--socket=socket", "--skip-name-resolve", "--bind-address="+p.addresses[name])
}

func (p *plainCompose) variables(name string) map[string]string {
	variables := maps.Clone(p.file.Services[name].Environment)
	for variable, value := range variables {
		variables[variable] = p.localize(name, value)
	}
	return variables
}

// localize puts loopback addresses in place of the host names that the named service uses.
func (p *plainCompose) localize(name, text string) string {
	pairs := []string{"0.0.0.0", p.addresses[name], "127.0.0.1", p.addresses[name]}
	for host, address := range p.addresses {
		for _, before := range []string{"//", "@", "("} {
			pairs = append(pairs, before+host+":", before+address+":")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (p *plainCompose) find(program string) string {
	path, err := process.Find(program, program, "../.tools/conda/bin/"+program)
	require.NoError(p.t, err)
	return path
}

package rig

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"seckill/internal/rpc"
	"seckill/stack/process"
)

// Instance is one `seckill serve` process. Its Log is the path of its log file.
type Instance struct {
	*process.Process
	Roles []Role
	// URLs holds the address of each of its roles, with no path.
	URLs map[Role]string
	// MetricsURL ends in /metrics. The same listener serves /debug/pprof.
	MetricsURL string

	variables map[string]string
}

// Process returns the first process that runs role.
func (r *Rig) Process(role Role) *Instance { return r.Processes(role)[0] }

// Processes returns the processes that run one of roles, or all of them if none is named.
func (r *Rig) Processes(roles ...Role) []*Instance {
	return slices.DeleteFunc(slices.Clone(r.instances), func(instance *Instance) bool {
		return len(roles) > 0 && !slices.ContainsFunc(roles, func(role Role) bool { return slices.Contains(instance.Roles, role) })
	})
}

// Set changes one of the instance's variables from its next Start on. An empty value unsets it.
func (i *Instance) Set(variable, value string) {
	i.variables[variable] = value
	i.Env = Environment(i.variables)
}

// Environment returns our own environment, with variables in place of all its SECKILL_ ones.
func Environment(variables map[string]string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "SECKILL_") })
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

func (i *Instance) healthy(ctx context.Context) error {
	for _, url := range i.URLs {
		if err := checkHealth(ctx, url); err != nil {
			return err
		}
	}
	return nil
}

func checkHealth(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := rpc.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return nil
}

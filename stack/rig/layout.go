package rig

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"seckill/stack/forward"
	"seckill/stack/process"
	"seckill/stack/settings"
	"seckill/stack/statefile"
)

// layOut decides the processes and their ports, then the URLs by which they reach each other, then their settings.
func (r *Rig) layOut(ctx context.Context) error {
	roles := slices.DeleteFunc(slices.Clone(settings.Roles), func(role Role) bool { return slices.Contains(r.options.Without, role) })
	if !r.options.Apart && len(r.options.Instances) == 0 {
		if err := r.addInstance("seckill", roles...); err != nil {
			return err
		}
	} else {
		for _, role := range roles {
			for n := range max(1, r.options.Instances[role]) {
				if err := r.addInstance(fmt.Sprint(role, "-", n+1), role); err != nil {
					return err
				}
			}
		}
	}
	for _, role := range roles {
		if err := r.route(ctx, role); err != nil {
			return err
		}
	}
	for _, instance := range r.instances {
		r.configure(instance)
	}
	return nil
}

func (r *Rig) addInstance(name string, roles ...Role) error {
	instance := &Instance{Roles: roles, URLs: map[Role]string{}, variables: map[string]string{}}
	instance.Process = &process.Process{
		Name: name, Path: r.options.Binary, Args: []string{"serve"}, Log: filepath.Join(r.Dir, name+".log"), Ready: instance.healthy,
	}
	r.instances = append(r.instances, instance)
	listen := func(variable string) (string, error) {
		port, err := statefile.NewPort()
		instance.variables[variable] = strconv.Itoa(port)
		return "http://" + statefile.Loopback(port), err
	}
	for _, role := range roles {
		url, err := listen(r.Endpoint(role).PortVariable)
		if err != nil {
			return err
		}
		instance.URLs[role], instance.Args = url, append(instance.Args, "--role="+string(role))
	}
	url, err := listen("SECKILL_METRICS_PORT")
	instance.MetricsURL = url + "/metrics"
	return err
}

func (r *Rig) route(ctx context.Context, role Role) error {
	var urls []string
	for _, instance := range r.Processes(role) {
		urls = append(urls, instance.URLs[role])
	}
	url := urls[0]
	if len(urls) > 1 {
		front, err := forward.Listen(ctx, (&balancer{urls: urls}).dial)
		if err != nil {
			return err
		}
		url, r.cleanups = "http://"+front.Addr().String(), append(r.cleanups, func() { _ = front.Close() })
	}
	r.direct[role] = url
	if r.options.Proxy != nil && role.Internal() {
		url = r.options.Proxy(role, url)
	}
	if endpoint := r.Endpoint(role); endpoint.URL != nil && *endpoint.URL == "" {
		*endpoint.URL = url + endpoint.Path
	}
	return nil
}

func (r *Rig) configure(instance *Instance) {
	variables := r.Shared()
	variables["SECKILL_DIR"] = r.Dir
	variables["SECKILL_CONNECT_WAIT"] = "5m" // a fault run starts roles while their servers are down
	maps.Copy(variables, r.options.Settings)
	for variable := range settings.Variables(&r.Settings) {
		if !variable.ReadBy(instance.Roles...) {
			delete(variables, variable.Name)
		}
	}
	for _, role := range instance.Roles {
		maps.Copy(variables, r.options.RoleSettings[role])
	}
	maps.Copy(instance.variables, variables)
	instance.Env = Environment(instance.variables)
}

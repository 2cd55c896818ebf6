package rig

import (
	"seckill/stack/servers"
	"seckill/stack/settings"
)

// Role is a part of the system that can run in a process of its own.
type Role = settings.Role

// The roles.
const (
	API          = settings.API
	Stock        = settings.Stock
	Order        = settings.Order
	Orchestrator = settings.Orchestrator
	Console      = settings.Console
)

// Options shapes a rig. Its zero value runs every role in one process, on private servers.
type Options struct {
	// Binary is the seckill program. Empty means the one that is running.
	Binary string
	// Dir holds logs and private servers. Empty means a temporary directory, which Close removes.
	Dir string
	// Servers, if set, are used instead of private ones. The rig leaves its own databases and keys on them.
	Servers *servers.Addresses
	// Small makes private servers light instead of fast.
	Small bool
	// ReplicateRedis gives the private Redis a replica and Sentinels. ReplicateMySQL gives the private MariaDB a standby.
	ReplicateRedis, ReplicateMySQL bool

	// Apart gives each role a process of its own, with only the settings that it reads.
	Apart bool
	// Instances asks for several processes of a role, behind a balancer. It implies Apart.
	Instances map[Role]int
	// Without leaves roles out. Settings can give the URL of a stand-in.
	Without []Role

	// Settings adds or replaces SECKILL_ variables, and RoleSettings does so for the processes that run one role.
	Settings     map[string]string
	RoleSettings map[Role]map[string]string
	// Proxy gets the URL (http://host:port, no path) of the stock role, the order role and the
	// orchestrator, and returns the one that the other roles are to call.
	Proxy func(role Role, url string) string
}

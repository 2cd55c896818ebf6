package settings

import (
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Variable is one field of Settings, seen through its tags.
type Variable struct {
	Name    string
	Default string
	// Roles is empty if every role reads the variable.
	Roles  []Role
	Needed bool
	// Text points to the field, if that is a string.
	Text *string
}

// ReadBy reports whether one of roles reads the variable.
func (v Variable) ReadBy(roles ...Role) bool {
	return len(v.Roles) == 0 || slices.ContainsFunc(roles, func(role Role) bool { return slices.Contains(v.Roles, role) })
}

// Variables walks a pointer to Settings, or to one of its groups.
func Variables(group any) iter.Seq[Variable] {
	return func(yield func(Variable) bool) {
		value := reflect.ValueOf(group).Elem()
		for _, field := range reflect.VisibleFields(value.Type()) {
			if field.Anonymous {
				continue
			}
			variable := Variable{Name: field.Tag.Get("env"), Default: field.Tag.Get("default")}
			_, variable.Needed = field.Tag.Lookup("needed")
			variable.Text, _ = reflect.TypeAssert[*string](value.FieldByIndex(field.Index).Addr())
			for role := range strings.FieldsFuncSeq(field.Tag.Get("roles"), func(r rune) bool { return r == ',' }) {
				variable.Roles = append(variable.Roles, Role(role))
			}
			if !yield(variable) {
				return
			}
		}
	}
}

// Runs reports whether this process runs role.
func (s *Settings) Runs(role Role) bool { return len(s.Role) == 0 || slices.Contains(s.Role, role) }

// RunningRoles returns the roles that this process runs, in the order of Roles.
func (s *Settings) RunningRoles() []Role {
	return slices.DeleteFunc(slices.Clone(Roles), func(role Role) bool { return !s.Runs(role) })
}

// Local reports whether no server or internal role has an address. URL does not count: shells set it for the client commands.
func (s *Settings) Local() bool { return s.Addresses == Addresses{URL: s.URL} }

// Shared returns, by variable, what another process needs to join this stack or to call it.
func (s *Settings) Shared() map[string]string {
	shared := map[string]string{"SECKILL_REDIS_PREFIX": s.RedisPrefix}
	for _, group := range []any{&s.Addresses, &s.Secrets} {
		for variable := range Variables(group) {
			if *variable.Text != "" {
				shared[variable.Name] = *variable.Text
			}
		}
	}
	return shared
}

// Take is the reverse of Shared. It sets only the settings that are text.
func (s *Settings) Take(variables map[string]string) {
	for variable := range Variables(s) {
		if given, ok := variables[variable.Name]; ok && variable.Text != nil {
			*variable.Text = given
		}
	}
}

// Fill gives each secret that is not set a value from source. Previous values stay unset.
func (s *Secrets) Fill(source func(variable string) (string, error)) (err error) {
	for variable := range Variables(s) {
		if *variable.Text == "" && !strings.HasSuffix(variable.Name, "_PREVIOUS") {
			if *variable.Text, err = source(variable.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// DTMPath ends the URL of every DTM server.
const DTMPath = "/api/dtmsvr"

// Endpoint is where a role listens, and how others reach it.
type Endpoint struct {
	Host         string
	Port         *uint16
	PortVariable string
	// URL is nil for the console, which no role calls.
	URL  *string
	Path string
}

// Endpoint returns role's endpoint, with pointers into s.
func (s *Settings) Endpoint(role Role) Endpoint {
	return map[Role]Endpoint{
		Stock:        {s.InternalHost, &s.StockPort, "SECKILL_STOCK_PORT", &s.StockURL, ""},
		Order:        {s.InternalHost, &s.OrderPort, "SECKILL_ORDER_PORT", &s.OrderURL, ""},
		Orchestrator: {s.InternalHost, &s.DTMPort, "SECKILL_DTM_PORT", &s.DTMURL, DTMPath},
		API:          {s.Host, &s.Port, "SECKILL_PORT", &s.URL, ""},
		Console:      {s.Host, &s.ConsolePort, "SECKILL_CONSOLE_PORT", nil, ""},
	}[role]
}

// Internal reports whether only other roles call the role.
func (r Role) Internal() bool { return r != API && r != Console }

// Databases returns the DSN of each database, by a short name.
func (a *Addresses) Databases() map[string]*string {
	return map[string]*string{"stock": &a.StockDSN, "order": &a.OrderDSN, "dtm": &a.DTMDSN}
}

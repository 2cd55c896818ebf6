package settings

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	maxBatch       = 1024
	maxLanes       = 256
	minConnections = 16
	minSecret      = 32 // RFC 7518 asks for 256 bits in an HS256 key
)

// CheckValues reports every setting whose value is wrong, by its name. It never quotes a secret or an address.
func (s *Settings) CheckValues() error {
	_, branchErr := s.Branches()
	problems := []error{
		require(s.MaxConnections >= minConnections, "SECKILL_MAX_CONNECTIONS", fmt.Sprint("must be at least ", minConnections)),
		require(s.Batch >= 1 && s.Batch <= maxBatch, "SECKILL_BATCH", fmt.Sprint("must be from 1 to ", maxBatch)),
		require(s.Lanes >= 0 && s.Lanes <= maxLanes, "SECKILL_LANES", fmt.Sprint("must be from 0 to ", maxLanes)),
		require(s.Queue >= 1, "SECKILL_QUEUE", "must be at least 1"),
		require(s.Rate >= 0, "SECKILL_RATE", "must not be negative; 0 is no limit"),
		require(s.Burst >= 1, "SECKILL_BURST", "must be at least 1"),
		require(s.Retention >= time.Second, "SECKILL_RETENTION", "must be at least 1s"),
		require(s.RedisPrefix != "" && !strings.ContainsAny(s.RedisPrefix, "{}"), "SECKILL_REDIS_PREFIX", "must not be empty or hold braces, which Redis Cluster reads as a hash tag"),
		require(s.DTMURL == "" || strings.HasSuffix(s.DTMURL, DTMPath), "SECKILL_DTM_URL", "must end in "+DTMPath),
		require(s.PaymentToken == "" || !slices.Contains([]string{s.OperatorToken, s.OperatorTokenPrevious}, s.PaymentToken), "SECKILL_PAYMENT_TOKEN", "must differ from the operator token"),
		checkURL("SECKILL_STOCK_URL", s.StockURL), checkURL("SECKILL_ORDER_URL", s.OrderURL), checkURL("SECKILL_DTM_URL", s.DTMURL),
		checkURL("SECKILL_URL", s.URL), checkURL("SECKILL_JWKS_URL", s.JWKSURL), Problem("SECKILL_BRANCH", branchErr),
	}
	for variable := range Variables(&s.Secrets) {
		if text := *variable.Text; text != "" {
			problems = append(problems,
				require(len(text) >= minSecret, variable.Name, fmt.Sprintf("must have at least %d characters; make one with: openssl rand -hex 32", minSecret)),
				require(text == strings.TrimSpace(text) && !strings.ContainsFunc(text, unicode.IsControl), variable.Name, "holds a line break, or starts or ends with a space"))
		}
	}
	return errors.Join(problems...)
}

// CheckComplete reports every setting that a running role needs and does not have.
func (s *Settings) CheckComplete() error {
	var problems []error
	for variable := range Variables(s) {
		if !variable.Needed || *variable.Text != "" || s.providesItself(variable) {
			continue
		}
		if index := slices.IndexFunc(variable.Roles, s.Runs); index >= 0 {
			problems = append(problems, Problem(variable.Name, fmt.Errorf("is not set, and the %s role needs it", variable.Roles[index])))
		}
	}
	problems = append(problems, require(!s.Runs(API) || s.JWTSecret != "" || s.JWKSURL != "", "SECKILL_JWT_SECRET", "is not set, and the api role needs it or SECKILL_JWKS_URL"))
	return errors.Join(problems...)
}

// providesItself reports whether variable is the URL of a role that this process runs.
func (s *Settings) providesItself(variable Variable) bool {
	return slices.ContainsFunc(s.RunningRoles(), func(role Role) bool { return s.Endpoint(role).URL == variable.Text })
}

// Problem names a setting, as a variable and as a flag, before what is wrong with it.
func Problem(variable string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s (%s): %w", variable, Flag(variable), err)
}

// Flag returns the flag that goes with a variable.
func Flag(variable string) string {
	return "--" + strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(variable, "SECKILL_")), "_", "-")
}

func require(holds bool, variable, otherwise string) error {
	if holds {
		return nil
	}
	return Problem(variable, errors.New(otherwise))
}

func checkURL(variable, address string) error {
	return require(address == "" || isHTTP(address), variable, "must be a URL that starts with http:// or https://")
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}

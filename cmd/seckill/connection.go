package main

import (
	"fmt"

	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/local"
)

// localStack is embedded by a command that can take its settings from a stack on this machine.
type localStack struct {
	Dir string `env:"SECKILL_DIR" default:".seckill" group:"Connection" help:"Data directory of a running local stack, which supplies what is not set."`
}

// connection is embedded by a command that calls a running system.
type connection struct {
	localStack
	URL           string `env:"SECKILL_URL" group:"Connection" help:"The API."`
	OperatorToken string `env:"SECKILL_OPERATOR_TOKEN" group:"Connection" help:"The operator token, or that of a member of staff."`
	DTMURL        string `name:"dtm-url" env:"SECKILL_DTM_URL" group:"Connection" help:"The orchestrator, ending in /api/dtmsvr."`
	DTMToken      string `env:"SECKILL_DTM_TOKEN" group:"Connection" help:"The orchestrator's token."`
}

// shop returns a client of the API that acts as the operator.
func (c connection) shop() (shopapi.Client, error) {
	url, token, err := c.reach("SECKILL_URL", c.URL, "SECKILL_OPERATOR_TOKEN", c.OperatorToken)
	return shopapi.Client{URL: url, Token: token}, err
}

// dtm returns a client of the orchestrator.
func (c connection) dtm() (dtmapi.Client, error) {
	url, token, err := c.reach("SECKILL_DTM_URL", c.DTMURL, "SECKILL_DTM_TOKEN", c.DTMToken)
	return dtmapi.Client{URL: url, Token: token}, err
}

// reach completes a URL and its token from the local stack, whose token it never sends anywhere else.
func (l localStack) reach(urlVariable, url, tokenVariable, token string) (string, string, error) {
	ownURL, err := l.setting(urlVariable, "")
	switch {
	case url == "" && err != nil:
		return "", "", err
	case url == "" || url == ownURL:
		token, err = l.setting(tokenVariable, token)
		return ownURL, token, err
	case token == "":
		return "", "", fmt.Errorf("%s is set, so %s must be too", urlVariable, tokenVariable)
	}
	return url, token, nil
}

// setting returns given or, if that is empty, the local stack's value of variable.
func (l localStack) setting(variable, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	running, err := local.Running(l.Dir)
	if err != nil {
		return "", fmt.Errorf("%s is not set, and %w", variable, err)
	}
	return running[variable], nil
}

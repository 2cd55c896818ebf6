package main

import (
	"errors"
	"fmt"
	"time"

	"seckill/internal/claims"
	"seckill/stack/buyertoken"
)

type tokenCommand struct {
	Buyer     string        `arg:"" help:"The buyer's id."`
	Lifetime  time.Duration `default:"24h" help:"How long the token is good for."`
	Claim     []string      `sep:"none" placeholder:"CLAIM=VALUE" help:"A further claim, such as one that a sale requires."`
	JWTSecret string        `env:"SECKILL_JWT_SECRET" group:"Connection" help:"The key that signs it."`
	localStack
}

func (c tokenCommand) Run() error {
	if c.Buyer == "" {
		return errors.New("the buyer's id is empty")
	}
	secret, err := c.setting("SECKILL_JWT_SECRET", c.JWTSecret)
	if err != nil {
		return err
	}
	further, err := claims.Parse(c.Claim)
	if err != nil {
		return err
	}
	fmt.Println(buyertoken.SignWith(secret, c.Buyer, c.Lifetime, further))
	return nil
}

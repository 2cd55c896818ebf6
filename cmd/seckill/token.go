package main

import (
	"errors"
	"fmt"
	"time"

	"seckill/stack/buyertoken"
)

type tokenCommand struct {
	Buyer     string        `arg:"" help:"The buyer's id."`
	Lifetime  time.Duration `default:"24h" help:"How long the token is good for."`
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
	fmt.Println(buyertoken.Sign(secret, c.Buyer, c.Lifetime))
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"rfgate/agent/config"
	"rfgate/internal/api"
	"rfgate/uplink"
)

type joinCommand struct {
	Code    []string `arg:"" optional:"" help:"The code from \"rfcenter station add\"."`
	Address string   `placeholder:"HOST[:PORT]" help:"Where this station reaches the center, if not where the code says. With no code: the center's new address."`
	configFlag
}

func (c joinCommand) Run(ctx context.Context) error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	return asAgent(cfg, func() error {
		credential, err := c.join(ctx, cfg)
		if err == nil {
			fmt.Printf("Station %s has joined the center at https://%s.\n", credential.Station, credential.Addresses[0])
		}
		return err
	})
}

func (c joinCommand) join(ctx context.Context, cfg *config.Config) (none uplink.Credential, _ error) {
	if len(c.Code) == 0 && c.Address == "" {
		return none, errors.New(`give the code that "rfcenter station add" printed`)
	} else if len(c.Code) == 0 {
		return uplink.Move(ctx, cfg.DataDir, c.Address)
	}
	code, err := api.ParseJoinCode(strings.Join(c.Code, ""))
	if err != nil {
		return none, err
	}
	if c.Address != "" {
		_, port, _ := net.SplitHostPort(code.Addresses[0])
		address, err := api.HostPort(c.Address, port)
		if err != nil {
			return none, err
		}
		code.Addresses = append([]string{address}, code.Addresses...)
	}
	return uplink.Join(ctx, code, cfg.Station, cfg.DataDir)
}

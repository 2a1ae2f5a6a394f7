package main

import (
	"context"
	"fmt"
	"net"
	"strings"

	"rfgate/internal/api"
	"rfgate/uplink"
)

type joinCommand struct {
	Code    []string `arg:"" help:"The code from \"rfcenter station add\"."`
	Address string   `placeholder:"HOST[:PORT]" help:"Where this station reaches the center, if not where the code says."`
	configFlag
}

func (c joinCommand) Run(ctx context.Context) error {
	code, err := api.ParseJoinCode(strings.Join(c.Code, ""))
	if err != nil {
		return err
	}
	if c.Address != "" {
		_, port, _ := net.SplitHostPort(code.Addresses[0])
		address, err := api.HostPort(c.Address, port)
		if err != nil {
			return err
		}
		code.Addresses = []string{address}
	}
	cfg, err := c.load()
	if err != nil {
		return err
	}
	credential, err := uplink.Join(ctx, code, cfg.Station, cfg.DataDir)
	if err != nil {
		return err
	}
	fmt.Printf("Station %s has joined the center at %s.\n", credential.Station, credential.URL)
	return nil
}

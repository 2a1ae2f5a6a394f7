package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"rfgate/internal/center"
	"rfgate/internal/durable"
)

type serveCommand struct {
	dataFlag
	Listen    string   `default:":${port}" placeholder:"HOST:PORT" help:"Where to listen, with TLS (default :${port})."`
	Store     string   `placeholder:"URL" help:"hbase://ZK[,ZK...]/ROOT, or embedded. The default is the one used last, and embedded at first."`
	NTPListen string   `name:"ntp-listen" placeholder:"HOST:PORT" help:"Where to answer NTP, or off. The default is the same as --listen, over UDP, which is where stations ask."`
	Advertise []string `placeholder:"HOST[:PORT]" help:"Where stations reach the center, if not at this host's own name or addresses."`
	TLSCert   string   `and:"tls" type:"existingfile" placeholder:"FILE" help:"A certificate to show to browsers and other programs than rfgate's."`
	TLSKey    string   `and:"tls" type:"existingfile" placeholder:"FILE" help:"Its key."`
}

func (c serveCommand) Run(ctx context.Context, log *slog.Logger) error {
	options := center.Options{DataDir: c.Data, Listen: c.Listen, Store: c.Store, NTPListen: c.NTPListen, Advertise: c.Advertise, Log: log}
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return fmt.Errorf("%s and %s: %w", c.TLSCert, c.TLSKey, err)
		}
		options.Certificate = &certificate
	}
	return durable.AsOwner(c.Data, func() error {
		server, err := center.Open(options)
		if err != nil {
			return err
		}
		return server.Serve(ctx)
	})
}

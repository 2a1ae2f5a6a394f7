package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"time"

	"go.bug.st/serial"

	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/link/pseudoterminal"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
)

type simCommand struct {
	RMTP simRMTP `cmd:"" name:"rmtp" help:"An RMTP 01.01 server."`
	SCPI simSCPI `cmd:"" name:"scpi" help:"A SCPI swept analyser, on TCP or a serial port."`
}

type sceneFlags struct {
	Rate   float64 `default:"4" help:"Sweeps a second; 0 is as fast as they are read."`
	Seed   uint64  `default:"1" help:"Chooses the simulated transmitters."`
	Play   string  `type:"existingfile" placeholder:"FILE" help:"Play a recording once, in place of simulated spectra: little-endian int16 hundredths of a dB, sweep after sweep."`
	Points int     `help:"Points in a sweep of the recording, unless its name ends like _1500x1601.i16."`
	Loop   bool    `help:"Play the recording again and again."`
}

func (f sceneFlags) source() (source scene.Source, interval time.Duration, err error) {
	const slowestRate = 1e-6
	if f.Rate >= slowestRate && !math.IsInf(f.Rate, 0) {
		interval = time.Duration(float64(time.Second) / f.Rate)
	} else if f.Rate != 0 {
		return nil, 0, errors.New("--rate must be 0 or a number of sweeps a second")
	}
	if f.Play == "" {
		return scene.NewAir(f.Seed), interval, nil
	}
	source, err = scene.OpenRecording(f.Play, f.Points, f.Loop)
	return source, interval, err
}

// listen prints the address for a station's configuration, alone on standard output.
func listen(scheme, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	fmt.Printf("%s://%s\n", scheme, listener.Addr())
	return listener, nil
}

type simRMTP struct {
	Listen   string `default:"127.0.0.1:5150" placeholder:"HOST:PORT" help:"Where to listen (default ${default})."`
	User     string `help:"Make clients log in as this user."`
	Password string `help:"The user's password."`
	sceneFlags
}

func (c simRMTP) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err != nil {
		return err
	}
	listener, err := listen("rmtp", c.Listen)
	if err != nil {
		return err
	}
	return (&rmtpsim.Server{Source: source, Interval: interval, User: c.User, Password: c.Password}).Serve(ctx, listener)
}

type simSCPI struct {
	Listen string `default:"127.0.0.1:5025" placeholder:"HOST:PORT" help:"Where to listen (default ${default})."`
	Serial string `xor:"port" placeholder:"DEVICE" help:"Answer on this serial port instead."`
	Baud   int    `default:"115200" help:"The serial port's speed."`
	PTY    bool   `xor:"port" help:"Answer on a new pseudo-terminal instead."`
	Model  string `default:"keysight-x" help:"The instrument to act as."`
	sceneFlags
}

func (c simSCPI) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err != nil {
		return err
	}
	if !slices.Contains(analysersim.Models(), c.Model) {
		return fmt.Errorf("there is no model %q; use one of %v", c.Model, analysersim.Models())
	}
	server := &analysersim.Server{Source: source, Model: c.Model, SweepTime: interval}
	switch {
	case c.PTY:
		port, path, err := pseudoterminal.Open()
		if err != nil {
			return err
		}
		fmt.Printf("serial://%s?baud=%d\n", path, c.Baud)
		return server.ServeStream(ctx, port)
	case c.Serial != "":
		port, err := serial.Open(c.Serial, &serial.Mode{BaudRate: c.Baud})
		if err != nil {
			return fmt.Errorf("%s: %w", c.Serial, err)
		}
		return server.ServeStream(ctx, port)
	}
	listener, err := listen("scpi", c.Listen)
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

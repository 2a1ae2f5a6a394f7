package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"go.bug.st/serial"

	"rfgate/drivers/analyser/analysersim"
	"rfgate/drivers/eb200/eb200sim"
	"rfgate/drivers/link/pseudoterminal"
	"rfgate/drivers/rmtp/rmtpsim"
	"rfgate/drivers/scene"
	"rfgate/drivers/tinysa/tinysasim"
	"rfgate/internal/frame"
)

type simCommand struct {
	RMTP   simRMTP   `cmd:"" name:"rmtp" help:"An RMTP 01.01 server."`
	SCPI   simSCPI   `cmd:"" name:"scpi" help:"A SCPI swept analyser, on TCP or a serial port."`
	EB200  simEB200  `cmd:"" name:"eb200" help:"An R&S monitoring receiver, with its data stream."`
	TinySA simTinySA `cmd:"" name:"tinysa" help:"A tinySA, on a serial port."`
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
func listen(scheme, address string, open func(string) (net.Listener, error)) (net.Listener, error) {
	listener, err := open(address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	fmt.Printf("%s://%s\n", scheme, listener.Addr())
	return listener, nil
}

func listenTCP(address string) (net.Listener, error) { return net.Listen("tcp", address) }

type simRMTP struct {
	Listen   string    `default:"127.0.0.1:5150" placeholder:"HOST:PORT" help:"Where to listen (default ${default})."`
	User     string    `help:"Make clients log in as this user."`
	Password string    `help:"The user's password."`
	Position []float64 `placeholder:"LATITUDE,LONGITUDE" help:"Report this position with each measurement."`
	sceneFlags
}

func (c simRMTP) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err != nil {
		return err
	}
	server := &rmtpsim.Server{Source: source, Interval: interval, User: c.User, Password: c.Password}
	if len(c.Position) == 2 {
		server.Position = &frame.Position{Latitude: c.Position[0], Longitude: c.Position[1]}
	} else if len(c.Position) > 0 {
		return errors.New("--position takes a latitude and a longitude, such as 30.66,104.06")
	}
	listener, err := listen("rmtp", c.Listen, listenTCP)
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

type serialFlags struct {
	Serial string `xor:"port" placeholder:"DEVICE" help:"Answer on this serial port."`
	Baud   int    `default:"115200" help:"The serial port's speed."`
	PTY    bool   `xor:"port" help:"Answer on a new pseudo-terminal."`
}

// serve answers on the serial port that was named, or else on a pseudo-terminal whose address it prints.
func (f serialFlags) serve(ctx context.Context, answer func(context.Context, io.ReadWriteCloser) error) error {
	if f.Serial != "" {
		port, err := serial.Open(f.Serial, &serial.Mode{BaudRate: f.Baud})
		if err != nil {
			return fmt.Errorf("%s: %w", f.Serial, err)
		}
		return answer(ctx, port)
	}
	port, path, err := pseudoterminal.Open()
	if err != nil {
		return err
	}
	fmt.Printf("serial://%s?baud=%d\n", path, f.Baud)
	return answer(ctx, port)
}

func checkModel(model *string, models []string) error {
	if *model = strings.ToLower(*model); !slices.Contains(models, *model) {
		return fmt.Errorf("there is no model %q; use one of %s", *model, strings.Join(models, ", "))
	}
	return nil
}

type simSCPI struct {
	Listen string `default:"127.0.0.1:5025" placeholder:"HOST:PORT" help:"Where to listen, unless on a serial port (default ${default})."`
	Model  string `default:"keysight-x" help:"The instrument to act as."`
	serialFlags
	sceneFlags
}

func (c simSCPI) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err = errors.Join(err, checkModel(&c.Model, analysersim.Models())); err != nil {
		return err
	}
	server := &analysersim.Server{Source: source, Model: c.Model, SweepTime: interval}
	if c.PTY || c.Serial != "" {
		return c.serve(ctx, server.ServeStream)
	}
	listener, err := listen("scpi", c.Listen, listenTCP)
	if err != nil {
		return err
	}
	return server.Serve(ctx, listener)
}

type simEB200 struct {
	Listen string `default:"127.0.0.1:5555" placeholder:"HOST:PORT" help:"Where to listen for SCPI; the TCP stream is 10 ports up (default ${default})."`
	Model  string `default:"eb500" help:"The instrument to act as."`
	sceneFlags
}

func (c simEB200) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err = errors.Join(err, checkModel(&c.Model, eb200sim.Models())); err != nil {
		return err
	}
	listener, err := listen("scpi", c.Listen, eb200sim.Listen)
	if err != nil {
		return err
	}
	return (&eb200sim.Server{Source: source, Model: c.Model, Interval: interval}).Serve(ctx, listener)
}

type simTinySA struct {
	Ultra bool `help:"Act as a tinySA Ultra."`
	serialFlags
	sceneFlags
}

func (c simTinySA) Run(ctx context.Context) error {
	source, interval, err := c.source()
	if err != nil {
		return err
	}
	return c.serve(ctx, (&tinysasim.Server{Source: source, Ultra: c.Ultra, SweepTime: interval}).ServeStream)
}

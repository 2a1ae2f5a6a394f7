package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"rfgate/agent"
	"rfgate/internal/units"
)

type receiverArgument struct {
	Receiver string `arg:"" help:"The receiver's name, as rfgate status shows it."`
	configFlag
}

func (r receiverArgument) pause(ctx context.Context, length time.Duration) error {
	cfg, err := r.load()
	if err != nil {
		return err
	}
	return agent.Connect(cfg).Pause(ctx, r.Receiver, length)
}

type pauseCommand struct {
	receiverArgument
	For string `default:"1h" help:"How long, such as 20m, 2h or 3d. It then resumes by itself."`
}

func (c pauseCommand) Run(ctx context.Context) error {
	length, err := units.ParseDuration(c.For)
	if err == nil && length == 0 {
		err = errors.New(`it is no time at all; to end a pause, use "rfgate resume"`)
	}
	if err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	until := time.Now().Add(length)
	if err := c.pause(ctx, length); err != nil {
		return err
	}
	fmt.Printf("%s is released, and resumes by itself at %s.\n", c.Receiver, until.Format(time.DateTime))
	return nil
}

type resumeCommand struct{ receiverArgument }

func (c resumeCommand) Run(ctx context.Context) error {
	if err := c.pause(ctx, 0); err != nil {
		return err
	}
	fmt.Printf("%s runs its tasks.\n", c.Receiver)
	return nil
}

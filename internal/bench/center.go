package main

import (
	"context"
	"os"

	"rfgate/internal/api"
	server "rfgate/internal/center"
)

// center runs an agent at full speed into a real center, and sees whether delivery keeps pace with the queue.
func (b *bench) center(ctx context.Context) error {
	var accepted, delivered []float64
	for range b.Runs {
		err := b.withCenter(ctx, func(code api.JoinCode) error {
			return b.withStation(ctx, load{recording: b.recordings[0]}, code, func(s station) error {
				close(s.begun)
				in, out := s.rates(ctx, b.Length)
				accepted, delivered = append(accepted, in), append(delivered, out)
				return ctx.Err()
			})
		})
		if err != nil {
			return err
		}
	}
	// The last commit is always on its way.
	const allButTheLast = 0.97
	b.row("Sweeps a second into the embedded store", median(delivered), median(accepted), "accepted by the agent", atLeast(allButTheLast))
	return nil
}

func (b *bench) withCenter(ctx context.Context, use func(api.JoinCode) error) error {
	dir, err := os.MkdirTemp("", "rfgate-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	center, err := b.start("rfcenter", "serve", "--data", dir, "--listen", loopback)
	if err != nil {
		return err
	}
	defer center.stop()
	var reply api.AddStationReply
	err = await(ctx, "the center answers", func() bool {
		admin, err := server.LocalClient(dir)
		if err != nil {
			return false
		}
		defer admin.Close()
		return admin.Call(ctx, api.StationsPath, api.AddStationRequest{Station: stationID}, &reply) == nil
	})
	if err != nil {
		return err
	}
	code, err := api.ParseJoinCode(reply.Code)
	if err != nil {
		return err
	}
	return use(code)
}

package uplink

import (
	"context"
	"errors"
	"time"

	"rfgate/internal/api"
)

// answerTime is what a center gets to answer, on top of the time for which it may hold a request.
// Past that the connection is taken for dead, as when a NAT has forgotten it.
const answerTime = 20 * time.Second

// Await is Call for a request that the center holds for up to a time. Ending ctx says nothing about the center.
func (c *Center) Await(ctx context.Context, path string, request, reply any, held time.Duration) error {
	client, inDoubt, err := c.usualClient()
	if err == nil && inDoubt { // a held request would be slow to prove another address
		ping, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		if err = c.Ping(ping); err == nil {
			client, _, err = c.usualClient()
		}
	}
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, held+answerTime)
	defer cancel()
	err = client.Call(limited, path, request, reply)
	if _, refused := errors.AsType[*api.Error](err); err != nil && !refused && ctx.Err() == nil {
		c.noteAnswer(client, false)
		client.Close() // its idle connections are likely dead too
	}
	return err
}

func (c *Center) usualClient() (client *api.Client, inDoubt bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		return nil, false, err
	}
	return c.clients[c.usual], !c.probeAt.IsZero() && len(c.clients) > 1, nil
}

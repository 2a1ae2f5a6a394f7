package uplink

import (
	"context"
	"fmt"
	"sync"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

// Center is the target that sends batches over HTTPS to the center that the station joined.
type Center struct {
	station, dataDir string

	mu         sync.Mutex
	credential Credential
	client     *api.Client
	// recheck makes the next use read the credential again, so that a join needs no restart.
	recheck bool
}

// NewCenter works before the station has joined: frames then wait.
func NewCenter(station, dataDir string) *Center {
	return &Center{station: station, dataDir: dataDir, recheck: true}
}

// Client returns a client with the station's credential.
func (c *Center) Client() (*api.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.recheck {
		return c.client, nil
	}
	credential, err := LoadCredential(c.dataDir)
	switch {
	case err != nil && c.client != nil, err == nil && credential == c.credential:
		// What is in memory still serves, even if the disk has failed since.
	case err != nil:
		return nil, err
	case credential.Station != c.station:
		return nil, fmt.Errorf("the credential is for station %q, but the configuration says %q; correct that, or join again", credential.Station, c.station)
	default:
		client, err := credential.Client()
		if err != nil {
			return nil, err
		}
		if c.client != nil {
			c.client.Close()
		}
		c.credential, c.client = credential, client
	}
	c.recheck = false
	return c.client, nil
}

// URL returns the center's URL, or why the station cannot send to one.
func (c *Center) URL() (string, error) {
	client, err := c.Client()
	if err != nil {
		return "", err
	}
	return client.URL, nil
}

// Reread makes the next use look for a new credential.
func (c *Center) Reread() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recheck = true
}

// Write implements Target.
func (c *Center) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	client, err := c.Client()
	if err != nil {
		return nil, err
	}
	// Frames queued under an earlier station id would get the whole batch refused, for ever.
	var refused []frame.Refusal
	own, indexes := make([]frame.Frame, 0, len(frames)), make([]int, 0, len(frames))
	for i, f := range frames {
		if station := f.Meta.Summary.Station; station != c.station {
			refused = append(refused, frame.Refusal{Index: i, Reason: fmt.Sprintf("they were measured as station %q, which this credential cannot write as", station)})
		} else {
			own, indexes = append(own, f), append(indexes, i)
		}
	}
	if len(own) == 0 {
		return refused, nil
	}
	var receipt api.Receipt
	if err := client.Call(ctx, api.BatchesPath, frame.EncodeBatch(own), &receipt); err != nil {
		c.Reread()
		return nil, err
	}
	for _, refusal := range receipt.Refused {
		if refusal.Index >= 0 && refusal.Index < len(own) {
			refused = append(refused, frame.Refusal{Index: indexes[refusal.Index], Reason: refusal.Reason})
		}
	}
	if receipt.Stored+len(refused) != len(frames) {
		return nil, fmt.Errorf("%s acknowledged %d of %d frames", client.URL, receipt.Stored, len(own))
	}
	return refused, nil
}

// Close implements Target.
func (c *Center) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		c.client.Close()
	}
	return nil
}

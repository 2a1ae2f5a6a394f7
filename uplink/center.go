package uplink

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"sync"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/frame"
)

const (
	// rereadInterval is how soon a running agent follows a join.
	rereadInterval = time.Second
	// probeInterval is how often another of the center's addresses is tried while the usual one fails.
	probeInterval = 15 * time.Second
)

// Center is the target that sends batches over HTTPS to the center that the station joined.
type Center struct {
	station, dataDir string

	mu         sync.Mutex
	credential Credential
	read       time.Time
	// clients has one for each address. The usual one is the last that answered.
	clients       []*api.Client
	usual, probed int
	// probeAt is zero while the usual address answers.
	probeAt time.Time
}

// NewCenter works before the station has joined: frames then wait.
func NewCenter(station, dataDir string) *Center { return &Center{station: station, dataDir: dataDir} }

// refresh follows the credential on disk.
func (c *Center) refresh() error {
	if len(c.clients) > 0 && time.Since(c.read) < rereadInterval {
		return nil
	}
	c.read = time.Now()
	credential, err := LoadCredential(c.dataDir)
	if err == nil && credential.Station != c.station {
		err = fmt.Errorf("the credential is for station %q, but the configuration says %q; correct that, or join again", credential.Station, c.station)
	}
	if err != nil && len(c.clients) > 0 || err == nil && reflect.DeepEqual(credential, c.credential) {
		return nil // what is in memory still serves, even if the disk has failed since
	} else if err != nil {
		return err
	}
	clients, err := credential.Clients()
	if err == nil {
		c.closeClients()
		c.credential, c.clients, c.usual, c.probeAt = credential, clients, 0, time.Time{}
	}
	return err
}

// URL returns the center's URL, or why the station cannot send to one.
func (c *Center) URL() (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		return "", err
	}
	return c.clients[c.usual].URL, nil
}

// Call makes a request of the center, with the station's credential.
func (c *Center) Call(ctx context.Context, path string, request, reply any) error {
	client, err := c.chooseClient()
	if err != nil {
		return err
	}
	err = client.Call(ctx, path, request, reply)
	_, refused := errors.AsType[*api.Error](err)
	c.noteAnswer(client, err == nil || refused)
	return err
}

func (c *Center) chooseClient() (*api.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		return nil, err
	}
	if c.probeAt.IsZero() || time.Now().Before(c.probeAt) || len(c.clients) == 1 {
		return c.clients[c.usual], nil
	}
	c.probeAt, c.probed = time.Now().Add(probeInterval), c.probed%(len(c.clients)-1)+1
	return c.clients[(c.usual+c.probed)%len(c.clients)], nil
}

func (c *Center) noteAnswer(client *api.Client, answered bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.clients {
		switch {
		case c.clients[i] != client:
		case answered:
			c.usual, c.probeAt = i, time.Time{}
		case i == c.usual && c.probeAt.IsZero():
			c.probeAt = time.Now()
		}
	}
}

// Time returns the center's clock.
func (c *Center) Time(ctx context.Context) (time.Time, error) {
	var reply api.TimeReply
	err := c.Call(ctx, api.TimePath, nil, &reply)
	return time.UnixMicro(reply.UnixMicro), err
}

// Ping implements Target.
func (c *Center) Ping(ctx context.Context) error {
	_, err := c.Time(ctx)
	return err
}

// Write implements Target.
func (c *Center) Write(ctx context.Context, frames []frame.Frame) ([]frame.Refusal, error) {
	if _, err := c.URL(); err != nil {
		return nil, err
	}
	// Frames queued under an earlier station id would get the whole batch refused, for ever.
	var refused []frame.Refusal
	isOther := func(f frame.Frame) bool { return f.Meta.Summary.Station != c.station }
	for i := range frames {
		if isOther(frames[i]) {
			refused = append(refused, frame.Refusal{Index: i, Reason: fmt.Sprintf("they were measured as station %q, which this credential cannot write as", frames[i].Meta.Summary.Station)})
		}
	}
	own, others := frames, refused
	if len(others) > 0 {
		own = slices.DeleteFunc(slices.Clone(frames), isOther)
	}
	if len(own) == 0 {
		return refused, nil
	}
	var receipt api.Receipt
	if err := c.Call(ctx, api.BatchesPath, frame.EncodeBatch(own), &receipt); err != nil {
		return nil, err
	}
	for _, refusal := range receipt.Refused {
		if refusal.Index >= 0 && refusal.Index < len(own) {
			// It lies behind each other station's frame that has no more of our own before it.
			refusal.Index += sort.Search(len(others), func(i int) bool { return others[i].Index-i > refusal.Index })
			refused = append(refused, refusal)
		}
	}
	if receipt.Stored+len(refused) != len(frames) {
		return nil, fmt.Errorf("the center acknowledged %d of %d frames", receipt.Stored, len(own))
	}
	return refused, nil
}

// Close implements Target.
func (c *Center) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeClients()
	return nil
}

func (c *Center) closeClients() {
	for _, client := range c.clients {
		client.Close()
	}
}

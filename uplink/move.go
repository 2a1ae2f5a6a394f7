package uplink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rfgate/internal/api"
)

// Address is the HOST:PORT that is in use, or empty before the station has joined.
func (c *Center) Address() string {
	url, _ := c.URL()
	return strings.TrimPrefix(url, "https://")
}

// Learn keeps the addresses that the center has named, to fall back on. It prefers
// MoveTo only once the center has proved itself there, and has taken the credential.
func (c *Center) Learn(ctx context.Context, told api.ReportReply) (err error) {
	preferred := c.Address()
	if told.MoveTo != "" && told.MoveTo != preferred {
		if err = c.prove(ctx, told.MoveTo); err == nil {
			preferred = told.MoveTo
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// From the disk, in case the station has just joined anew.
	kept, loadErr := LoadCredential(c.dataDir)
	if loadErr != nil || kept.Token != c.credential.Token {
		return err
	}
	addresses := []string{preferred}
	for _, address := range slices.Concat([]string{told.MoveTo}, told.Addresses, kept.Addresses) {
		if clean, err := api.HostPort(address, api.DefaultPort); err == nil && !slices.Contains(addresses, clean) {
			addresses = append(addresses, clean)
		}
	}
	if addresses = addresses[:min(len(addresses), maxAddresses)]; !slices.Equal(addresses, kept.Addresses) {
		kept.Addresses = addresses
		if err := kept.Save(c.dataDir); err != nil {
			return err
		}
		c.read = c.read.Add(-rereadInterval)
	}
	return err
}

func (c *Center) prove(ctx context.Context, address string) error {
	c.mu.Lock()
	credential := c.credential
	c.mu.Unlock()
	clients, err := credential.preferring(address).Clients()
	if err == nil {
		err = callOnce(ctx, clients[0], api.TimePath, nil)
	}
	if err != nil {
		return fmt.Errorf("the center has not proved itself at its new address: %w", err)
	}
	return nil
}

package main

import (
	"path/filepath"

	"rfgate/agent/config"
	"rfgate/internal/durable"
)

// asAgent keeps a command under sudo from leaving files that the service cannot use. The installed service's user
// owns the default configuration's folder; any other agent's user is known by its data folder.
func asAgent(cfg *config.Config, work func() error) error {
	inDataDir := func() error { return durable.AsOwner(cfg.DataDir, work) }
	if path, _ := filepath.Abs(cfg.Path); path == config.DefaultPath() {
		return durable.AsOwner(filepath.Dir(path), inDataDir)
	}
	return inDataDir()
}

package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rfgate/agent"
	"rfgate/agent/config"
	"rfgate/agent/schedule"
	"rfgate/drivers/follow"
	"rfgate/internal/durable"
	"rfgate/internal/frame"
	"rfgate/uplink"
)

//go:embed station.toml
var configTemplate string

type initCommand struct {
	Station string `placeholder:"ID" help:"The station's id. The default is this computer's name."`
	configFlag
}

func (c initCommand) Run() (err error) {
	if c.Station == "" {
		if c.Station, err = os.Hostname(); err != nil {
			return fmt.Errorf("%w; give the id with --station", err)
		}
	}
	if err := frame.CheckName(c.Station); err != nil {
		return fmt.Errorf("--station: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(c.Config), 0o755); err != nil {
		return fmt.Errorf("%w; run this as an administrator, or name another file with --config", err)
	}
	return durable.AsOwner(filepath.Dir(c.Config), c.write)
}

func (c initCommand) write() error {
	file, err := os.OpenFile(c.Config, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // it may come to hold passwords
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and was left alone; edit it, or name another file with --config", c.Config)
	} else if err != nil {
		return err
	}
	_, err = strings.NewReplacer(`"STATION"`, strconv.Quote(c.Station), "DATA_DIR", config.DefaultDataDir()).WriteString(file, configTemplate)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		fmt.Printf("Wrote %s for station %s. Next, \"rfgate probe ADDRESS\" gives the lines for a receiver.\n", c.Config, c.Station)
	}
	return err
}

type checkCommand struct{ configFlag }

func (c checkCommand) Run() error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid: station %s, receivers: %d, tasks: %d.\n", cfg.Path, cfg.Station, len(cfg.Receivers), len(cfg.Tasks))
	cfg, revision, err := agent.WithPush(cfg)
	switch {
	case errors.As(err, &config.Mistakes{}):
		return errors.New(printableLines(err.Error()))
	case err != nil:
		fmt.Printf("Note: %v.\n", err)
	case revision > 0:
		fmt.Printf("With the pushed %s it is valid too: receivers: %d, tasks: %d.\n", agent.PushName(revision), len(cfg.Receivers), len(cfg.Tasks))
	}
	for _, task := range cfg.Disabled {
		fmt.Printf("Note: task %s is disabled.\n", task)
	}
	if len(cfg.Tasks) == 0 {
		fmt.Println(`Note: with no task, nothing is measured. "rfgate probe ADDRESS" prints one.`)
	}
	for _, task := range cfg.Tasks {
		if task.Schedule.Opens(time.Now()).Equal(schedule.Never) {
			fmt.Printf("Note: task %s has ended, and will not run.\n", task.Name)
		}
	}
	return asAgent(cfg, func() error { noteFiles(cfg); return nil })
}

// noteFiles says what the agent will miss on disk.
func noteFiles(cfg *config.Config) {
	for _, receiver := range cfg.Receivers {
		if !receiver.ReadsFiles() {
			continue
		}
		if _, err := follow.Survey(receiver.Endpoint); err != nil {
			fmt.Printf("Note: receiver %s has nothing to read yet: %v.\n", receiver.Name, err)
		} else if receiver.Endpoint.Zone == nil {
			fmt.Printf("Note: receiver %s has no zone, which RMTP recordings and the CSV of rtl_power need.\n", receiver.Name)
		}
	}
	if _, err := uplink.LoadCredential(cfg.DataDir); cfg.UplinkURL == "" && errors.Is(err, uplink.ErrNotJoined) {
		fmt.Printf("Note: %v\n", err)
	}
}

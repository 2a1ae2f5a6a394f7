package center

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/durable"
)

const (
	bandsFile = "bands.toml"
	// maxBandsBytes has room for a plan that lists the most channels there can be.
	maxBandsBytes = 8 << 20
)

//go:embed bands.toml
var commonBands []byte

// offerBands writes a bands file for the user to edit, unless there is one.
func (c *Center) offerBands() {
	path := filepath.Join(c.options.DataDir, bandsFile)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := durable.WriteFile(path, commonBands, 0o644); err != nil {
			c.log.Warn("there are no named bands", "error", err)
		}
	}
}

// bandsFor reads the bands that a request posts, or else the center's own.
func (c *Center) bandsFor(w http.ResponseWriter, r *http.Request) ([]config.Band, error) {
	if r.Method != http.MethodPost {
		return config.LoadBands(filepath.Join(c.options.DataDir, bandsFile))
	}
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(messageTimeout))
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBandsBytes))
	if err != nil {
		return nil, fmt.Errorf("read the bands, of at most %d bytes: %w", maxBandsBytes, err)
	}
	_ = controller.SetReadDeadline(time.Time{}) // which would end a long answer
	return config.ParseBands(bandsFile, text)
}

func bandNamed(bands []config.Band, name string) (config.Band, error) {
	var known []string
	for _, b := range bands {
		if known = append(known, b.Name); strings.EqualFold(b.Name, name) {
			return b, nil
		}
	}
	return config.Band{}, fmt.Errorf("there is no band %q; add a [[band]] with that name to %s, or use one of %q", name, bandsFile, known)
}

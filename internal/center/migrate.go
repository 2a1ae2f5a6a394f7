package center

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"rfgate/internal/archive"
	"rfgate/internal/durable"
	"rfgate/internal/store"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/hbase"
)

// Migration is how far the move of an embedded store has come.
type Migration struct {
	File      string
	FileBytes int64
	// Table is the one in hand, and Copied counts over all tables.
	Table string
	store.Copied
	// At the end: the retention that the embedded store had, and the one that holds in HBase.
	RetentionWas, Retention archive.Retention
}

// Migrate copies a stopped center's embedded store into HBase, verifies every
// row, and only then makes that HBase the center's store. It holds the center's
// lock throughout, so no frame can reach the file behind its back.
func Migrate(ctx context.Context, dataDir, url string, log *slog.Logger, progress func(Migration)) (m Migration, _ error) {
	to, err := hbase.Open(url, log)
	if err != nil {
		return m, fmt.Errorf("--to: %w", err)
	}
	defer to.Close()
	m.File = filepath.Join(dataDir, embeddedFile)
	info, err := os.Stat(m.File)
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("there is no embedded store in %s; give the center's folder with --data", dataDir)
	} else if err != nil {
		return m, err
	}
	m.FileBytes = info.Size()
	unlock, err := lockFolder(dataDir)
	if errors.Is(err, errFolderInUse) {
		return m, fmt.Errorf("%w; stop it first: stations keep their frames until it is back", err)
	} else if err != nil {
		return m, err
	}
	defer func() { _ = unlock() }()
	from, err := embedded.OpenReadOnly(m.File)
	if err != nil {
		return m, err
	}
	defer from.Close()

	if err := m.copy(ctx, from, archive.New(to), progress); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		return m, fmt.Errorf("%w; the center's store has not changed, and the same command goes on from here", err)
	}
	path := filepath.Join(dataDir, serverFile)
	var last serverState
	_ = durable.Load(path, serverVersion, &last) // the next run of the center writes its URL anyway
	if last.Store != "" && last.Store != embeddedStore && last.Store != url {
		log.Warn("the center last used another HBase; the frames there stay where they are", "was", last.Store)
	}
	return m, durable.Save(path, serverVersion, serverState{URL: last.URL, Store: url})
}

func (m *Migration) copy(ctx context.Context, from *embedded.Store, to *archive.Archive, progress func(Migration)) error {
	tables, err := from.Tables()
	if err != nil {
		return err
	}
	source := archive.New(from)
	var counting sync.Mutex
	err = source.CopyTo(ctx, to, tables, func(table string, part store.Copied) {
		counting.Lock()
		defer counting.Unlock()
		m.Table, m.Rows, m.Bytes, m.Written = table, m.Rows+part.Rows, m.Bytes+part.Bytes, m.Written+part.Written
		progress(*m)
	})
	if err != nil {
		return err
	}
	if m.RetentionWas, _, err = source.Retention(ctx); err != nil {
		return err
	}
	m.Retention, _, err = to.Retention(ctx)
	return err
}

package center

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/backup"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/forward"
	"rfgate/internal/center/identity"
	"rfgate/internal/durable"
	"rfgate/internal/store/embedded"
)

// The names of a backup's pieces.
const (
	aboutPiece = "about"
	filePrefix = "file/"
	rowsPrefix = "rows/"

	keyFile = "ca.key"
	// snapshotPattern names the folder, in the center's, where a backup's copies wait for a slow reader.
	snapshotPattern = "snapshot-*"
)

// BackupInfo says what a backup holds.
type BackupInfo struct {
	Begun time.Time `json:"begun"`
	// Store is the center's setting. The rows of an embedded one are there if HasRows.
	Store   string `json:"store"`
	HasRows bool   `json:"has_rows"`
}

func (c *Center) sendBackup(w http.ResponseWriter, r *http.Request) (any, error) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Trailer", api.ErrorTrailer+", "+api.NoteTrailer)
	info, err := c.writeBackup(r.Context(), w, r.URL.Query().Get("store") != "no")
	if err != nil {
		c.log.Warn("a backup failed", "by", callerOf(r).Name, "error", err)
		breakOff(w, r, err)
		return nil, nil
	}
	c.log.Info("made a backup", "by", callerOf(r).Name, "with_store", info.HasRows)
	w.Header().Set(api.NoteTrailer, info.Frames())
	return nil, nil
}

// Frames says, for people, where the frames are.
func (b BackupInfo) Frames() string {
	switch {
	case b.HasRows:
		return "The backup holds every frame that was acknowledged before " + b.Begun.Format(time.RFC3339) + "."
	case b.Store == embeddedStore:
		return "The backup holds no frames: the embedded store was left out."
	}
	return "The backup holds no frames: they are in " + b.Store + ", which needs its own."
}

// BackUpStopped writes the backup of a center that is not running.
func BackUpStopped(ctx context.Context, dir string, out io.Writer, withStore bool, log *slog.Logger) (_ BackupInfo, err error) {
	var last serverState
	unlock, err := lockFolder(dir)
	if err != nil {
		return BackupInfo{}, err
	}
	c := &Center{options: Options{DataDir: dir}, log: log, closers: []func() error{unlock}}
	defer func() { err = errors.Join(err, c.close()) }()
	if err := durable.Load(filepath.Join(dir, serverFile), serverVersion, &last); err != nil {
		return BackupInfo{}, err
	}
	if c.authority, err = identity.Open(dir); err != nil {
		return BackupInfo{}, err
	}
	if c.fleet, err = fleet.Open(filepath.Join(dir, fleetFile)); err != nil {
		return BackupInfo{}, err
	}
	c.closers, c.options.Store = append(c.closers, c.fleet.Close), last.Store
	if err := c.openStoreAndLinks(); err != nil {
		return BackupInfo{}, err
	}
	return c.writeBackup(ctx, out, withStore)
}

func (c *Center) writeBackup(ctx context.Context, out io.Writer, withStore bool) (BackupInfo, error) {
	rows, isEmbedded := c.store.(*embedded.Store)
	info := BackupInfo{Begun: time.Now().UTC(), Store: c.options.Store, HasRows: withStore && isEmbedded}
	w := backup.NewWriter(out)
	about, err := json.Marshal(info)
	if err == nil {
		err = w.Piece(aboutPiece, about)
	}
	if err == nil {
		err = c.backUpFiles(w)
	}
	if err == nil && info.HasRows {
		err = backUpRows(ctx, w, rows)
	}
	if err != nil {
		return info, err
	}
	return info, w.Finish()
}

func (c *Center) backUpFiles(w *backup.Writer) error {
	dir := c.options.DataDir
	snapshot, err := os.MkdirTemp(dir, snapshotPattern)
	if err != nil {
		return err
	}
	defer os.RemoveAll(snapshot)
	if err := errors.Join(c.fleet.CopyTo(filepath.Join(snapshot, fleetFile)), c.links.CopyTo(filepath.Join(snapshot, linksFolder))); err != nil {
		return err
	}
	add := func(folder, name string) error {
		file, err := os.Open(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		defer file.Close()
		return w.File(filePrefix+name, file)
	}
	for _, name := range []string{keyFile, serverFile, adminTokenFile, bandsFile} {
		// A center makes the last two anew.
		if err := add(dir, name); err != nil && (name == keyFile || name == serverFile || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return fs.WalkDir(os.DirFS(snapshot), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return add(snapshot, name)
	})
}

// removeSnapshots clears away what a kill during a backup has left.
func removeSnapshots(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), snapshotPattern)
	for _, name := range names {
		_ = os.RemoveAll(filepath.Join(dir, name))
	}
}

// backUpRows holds no transaction, which would stop the store from growing. The order of
// tables keeps the copy consistent while rows arrive: what claims that rows exist goes before them,
// and what must mention every row, the index and the days still to count, after them.
func backUpRows(ctx context.Context, w *backup.Writer, rows *embedded.Store) error {
	first := []string{archive.ImportsTable, forward.VersionsTable, archive.UncountedTable}
	last := []string{archive.IndexTable, archive.UncountedTable}
	tables, err := rows.Tables()
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(table string) bool { return slices.Contains(first, table) || slices.Contains(last, table) })
	for _, table := range slices.Concat(first, tables, last) {
		if err := rows.Dump(ctx, table, func(piece []byte) error { return w.Piece(rowsPrefix+table, piece) }); err != nil {
			return fmt.Errorf("%w; --no-store saves all the rest", err)
		}
	}
	return nil
}

package center

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rfgate/internal/center/backup"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/identity"
	"rfgate/internal/durable"
	"rfgate/internal/store/embedded"
)

// restoringFolder is where a backup is unpacked. While it exists, the data folder is no center's.
const restoringFolder = "restoring"

func restoreWasCut(dir string) bool { return exists(filepath.Join(dir, restoringFolder)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Restore makes a center of a folder that holds none. It puts nothing in place until all is verified.
func Restore(ctx context.Context, from io.Reader, dir string) (BackupInfo, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return BackupInfo{}, fmt.Errorf("make the data folder: %w; choose another with --data", err)
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return BackupInfo{}, err
	}
	defer func() { _ = unlock() }()
	wasCut := restoreWasCut(dir)
	for _, name := range []string{keyFile, fleetFile, embeddedFile, linksFolder} {
		if !wasCut && exists(filepath.Join(dir, name)) {
			return BackupInfo{}, fmt.Errorf("%s holds a center already (it has %s); move that folder away, or choose another with --data", dir, name)
		}
	}
	marker := filepath.Join(dir, restoringFolder)
	u := &unpacker{dir: filepath.Join(marker, "center")}
	if err = errors.Join(os.RemoveAll(u.dir), durable.MkdirAll(u.dir)); err == nil {
		err = u.unpack(ctx, from)
	}
	if err != nil {
		if _ = os.RemoveAll(u.dir); !wasCut {
			_ = os.Remove(marker)
		}
		return u.info, fmt.Errorf("%w; nothing was restored", err)
	}
	entries, err := os.ReadDir(u.dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		to := filepath.Join(dir, entries[i].Name())
		err = errors.Join(os.RemoveAll(to), durable.Rename(filepath.Join(u.dir, entries[i].Name()), to))
	}
	if err != nil {
		return u.info, err
	}
	return u.info, errors.Join(os.RemoveAll(marker), durable.SyncDir(dir))
}

type unpacker struct {
	dir  string
	info BackupInfo
	rows *embedded.Store
}

func (u *unpacker) unpack(ctx context.Context, from io.Reader) error {
	err := backup.Read(from, func(name string, data []byte) error {
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return u.take(name, data)
	})
	if u.rows != nil {
		err = errors.Join(err, u.rows.Close())
	}
	if err != nil {
		return err
	}
	if u.info.Store == "" || !exists(filepath.Join(u.dir, fleetFile)) {
		return backup.ErrDamaged
	}
	if _, err := identity.Open(u.dir); err != nil {
		return err
	}
	restored, err := fleet.Open(filepath.Join(u.dir, fleetFile))
	if err != nil {
		return err
	}
	return restored.Close()
}

func (u *unpacker) take(name string, data []byte) (err error) {
	if name == aboutPiece {
		return json.Unmarshal(data, &u.info)
	}
	if table, isRows := strings.CutPrefix(name, rowsPrefix); isRows {
		if u.rows == nil {
			if u.rows, err = embedded.Open(filepath.Join(u.dir, embeddedFile)); err != nil {
				return err
			}
		}
		return u.rows.Load(table, data)
	}
	slashed, isFile := strings.CutPrefix(name, filePrefix)
	path, err := filepath.Localize(slashed)
	if !isFile || err != nil || strings.HasPrefix(slashed, restoringFolder) {
		return fmt.Errorf("the backup has a piece named %q, which this program does not know; upgrade rfcenter", name)
	}
	path = filepath.Join(u.dir, path)
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close(), durable.SyncDir(filepath.Dir(path)))
}

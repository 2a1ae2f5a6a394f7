package forward

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rfgate/buffer"
	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/durable"
	"rfgate/internal/frame"
	"rfgate/internal/store"
	"rfgate/uplink"
)

// defaultQueueBytes keeps a dead link from taking the disk that the store needs.
const defaultQueueBytes = 4e9

// Links are a center's links to those that it sends to. They are safe for concurrent use.
type Links struct {
	dir     string
	self    centerID
	store   store.Store
	archive *archive.Archive
	log     *slog.Logger

	// changing is held by whoever adds or removes a link, and mu only while the list changes.
	changing sync.Mutex
	mu       sync.RWMutex
	links    []*link
	// replacing makes one step of comparing a row's version and writing the row.
	replacing sync.RWMutex
}

// Open opens the links in a folder. They queue frames at once, and deliver after Start.
func Open(dir string, self api.Pin, s store.Store, log *slog.Logger) (*Links, error) {
	ls := &Links{dir: dir, self: idOf(self), store: s, archive: archive.New(s), log: log}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		var saved state
		err := durable.Load(filepath.Join(dir, entry.Name(), stateFile), stateVersion, &saved)
		if !entry.IsDir() || errors.Is(err, fs.ErrNotExist) {
			continue // a join or a removal that did not end
		}
		var l *link
		if err == nil {
			l, err = ls.openLink(saved)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("a link to another center: %w; if that cannot be mended, move its folder away, then join and resend", err), ls.Close())
		}
		ls.links = append(ls.links, l)
	}
	return ls, nil
}

// folderOf is a digest, since a name may hold what a file's cannot.
func folderOf(name string) string {
	digest := sha256.Sum256([]byte(name))
	return hex.EncodeToString(digest[:8])
}

// Start delivers until Close.
func (ls *Links) Start() {
	for _, l := range ls.links {
		l.start()
	}
}

// Close waits for the writes in hand. Later ones fail, since they could not be queued.
func (ls *Links) Close() (err error) {
	ls.changing.Lock()
	defer ls.changing.Unlock()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.links {
		err = errors.Join(err, l.close())
	}
	return err
}

func (ls *Links) all() []*link {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	return slices.Clone(ls.links)
}

func (ls *Links) named(name string) (*link, error) {
	for _, l := range ls.all() {
		if l.name == name {
			return l, nil
		}
	}
	return nil, api.Errorf(http.StatusNotFound, "this center sends to none named %q; \"rfcenter center list\" shows the links", name)
}

func mistake(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func checkSettings(r api.LinkRequest) error {
	if err := frame.CheckName(r.Name); err != nil {
		return mistake("the link's name: %v", err)
	} else if err := r.Stations.Check(); err != nil && len(r.Stations) > 0 {
		return mistake("%v", err)
	} else if r.MaxQueueBytes != 0 && r.MaxQueueBytes < buffer.MinMaxBytes {
		return mistake("a queue needs at least %d MiB", buffer.MinMaxBytes>>20)
	}
	return nil
}

// Join spends another center's code. A link of the same name keeps its queue, and takes the new credential.
func (ls *Links) Join(ctx context.Context, code api.JoinCode, r api.LinkRequest) error {
	ls.changing.Lock()
	defer ls.changing.Unlock()
	if err := checkSettings(r); err != nil {
		return err
	} else if !strings.HasPrefix(code.Station, api.CenterCodePrefix) {
		return mistake("that code is for station %q; ask for one from \"rfcenter center add\"", code.Station)
	} else if idOf(code.Pin) == ls.self {
		return mistake("that code is from this center, or from a restored copy of it; a center cannot join itself")
	}
	for _, l := range ls.all() {
		if same := l.current().Center == idOf(code.Pin); same && l.name != r.Name {
			return mistake("this center already sends to that one, as %q; give that name to renew the link", l.name)
		} else if !same && l.name == r.Name {
			return mistake("%q is the name of a link to another center; choose another name, or leave that one first", l.name)
		}
	}
	dir := filepath.Join(ls.dir, folderOf(r.Name))
	if _, err := uplink.Join(ctx, code, code.Station, dir); err != nil {
		return api.Errorf(http.StatusBadGateway, "%s", strings.ReplaceAll(err.Error(), "rfcenter station add", "rfcenter center add"))
	}
	saved := state{Name: r.Name, Center: idOf(code.Pin), Stations: api.StationPatterns{"*"}, MaxQueueBytes: defaultQueueBytes}
	if l, _ := ls.named(r.Name); l != nil {
		return l.change(func(s *state) { s.apply(r) })
	}
	saved.apply(r)
	l, err := ls.openLink(saved)
	if err != nil {
		return err
	}
	if err := l.change(func(*state) {}); err != nil {
		return errors.Join(err, l.close())
	}
	l.start()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.links = append(ls.links, l)
	return nil
}

// Set changes what a link sends from now on. A new size of its queue holds from the next start.
func (ls *Links) Set(r api.LinkRequest) error {
	if err := checkSettings(r); err != nil {
		return err
	}
	l, err := ls.named(r.Name)
	if err != nil {
		return err
	}
	return l.change(func(s *state) { s.apply(r) })
}

// Leave removes a link with its queue and credential.
func (ls *Links) Leave(name string, discard bool) error {
	ls.changing.Lock()
	defer ls.changing.Unlock()
	l, err := ls.named(name)
	if err != nil {
		return err
	}
	if queued := l.queue.Stats().Queued; queued > 0 && !discard {
		return api.Errorf(http.StatusConflict, "%d frames have yet to go to %q; wait for them, or give --discard: they stay in this center's store", queued, name)
	}
	ls.mu.Lock()
	ls.links = slices.DeleteFunc(ls.links, func(other *link) bool { return other == l })
	ls.mu.Unlock()
	_ = l.close() // what it could not write is discarded anyway
	return errors.Join(os.Remove(filepath.Join(l.dir, stateFile)), durable.SyncDir(l.dir), os.RemoveAll(l.dir))
}

// restoredOverlap covers statistics that were still open at a backup: they bear the time of their period's start.
const restoredOverlap = 24 * time.Hour

// CopyTo writes the links, without their queues, into a new folder. Each copy
// is set to resend from the store whatever its queue may hold, now or later.
func (ls *Links) CopyTo(dir string) error {
	for _, l := range ls.all() {
		from := l.queue.Earliest(time.Now().Add(-restoredOverlap))
		saved, to := l.current(), filepath.Join(dir, folderOf(l.name))
		saved.resendAlso(period{from.UnixMilli(), frame.MaxUnixMilli})
		credential, err := uplink.LoadCredential(l.dir)
		if err != nil {
			return fmt.Errorf("the link to %q: %w", l.name, err)
		}
		if err := errors.Join(durable.MkdirAll(to), credential.Save(to), durable.Save(filepath.Join(to, stateFile), stateVersion, saved)); err != nil {
			return err
		}
	}
	return nil
}

package center

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/forward"
	"rfgate/internal/center/recount"
	"rfgate/internal/durable"
	"rfgate/internal/store/embedded"
	"rfgate/internal/store/hbase"
)

const (
	adminTokenFile = "admin.token"
	serverFile     = "server.json"
	serverVersion  = 1
	embeddedStore  = "embedded"
	embeddedFile   = "store.db"
	fleetFile      = "fleet.db"
	linksFolder    = "links"
)

var errFolderInUse = errors.New("another rfcenter is serving")

// lockFolder keeps a second center, or a migration, out of a data folder.
func lockFolder(dir string) (unlock func() error, _ error) {
	if err := durable.CheckOwner(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "center.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w %s", errFolderInUse, dir)
	}
	return lock.Close, nil
}

// serverState is how the center last ran.
type serverState struct {
	URL   string `json:"url"`
	Store string `json:"store"`
}

// DefaultDataDir is the platform's usual place for a center's data.
func DefaultDataDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "rfcenter")
	}
	return "/var/lib/rfcenter"
}

// openStore remembers the choice, so that a forgotten --store does not split the data over two stores.
func (c *Center) openStore() error {
	path := filepath.Join(c.options.DataDir, serverFile)
	var last serverState
	if err := durable.Load(path, serverVersion, &last); err != nil && !errors.Is(err, fs.ErrNotExist) && c.options.Store == "" {
		return fmt.Errorf("%w; name the store with --store", err)
	}
	c.options.Store = cmp.Or(c.options.Store, last.Store, embeddedStore)
	if err := c.openStoreAndLinks(); err != nil {
		return err
	}
	if last.Store != "" && last.Store != c.options.Store {
		c.log.Warn("the store has changed; earlier frames stay where they are", "was", last.Store)
	}
	return durable.Save(path, serverVersion, serverState{URL: c.URL(), Store: c.options.Store})
}

func (c *Center) openStoreAndLinks() (err error) {
	if c.options.Store == embeddedStore {
		c.store, err = embedded.Open(filepath.Join(c.options.DataDir, embeddedFile))
	} else {
		c.store, err = hbase.Open(c.options.Store, c.log)
	}
	if err != nil {
		return err
	}
	c.closers = append(c.closers, c.store.Close)
	if c.links, err = forward.Open(filepath.Join(c.options.DataDir, linksFolder), c.authority.Pin(), c.store, c.log); err != nil {
		return err
	}
	c.closers = append(c.closers, c.links.Close)
	c.archive = archive.New(c.store)
	c.recounter = recount.New(c.archive, c.writeAndForward, c.log)
	c.recounter.Delete = c.links.Delete
	return nil
}

func readAdminToken(dir string) (api.Token, error) {
	text, err := os.ReadFile(filepath.Join(dir, adminTokenFile))
	if err != nil {
		return api.Token{}, err
	}
	return api.ParseToken(string(text))
}

// ensureAdminToken makes a new token unless the folder has a good one, so deleting the file replaces it.
func ensureAdminToken(dir string, pin api.Pin) (api.Token, error) {
	if token, err := readAdminToken(dir); err == nil && token.Pin == pin {
		return token, nil
	}
	token := api.Token{Pin: pin, Secret: api.NewSecret()}
	return token, durable.WriteFile(filepath.Join(dir, adminTokenFile), []byte(token.String()+"\n"), 0o600)
}

// LocalURL returns the URL of the center that serves a data folder on this host.
func LocalURL(dataDir string) (string, error) {
	var last serverState
	err := durable.Load(filepath.Join(dataDir, serverFile), serverVersion, &last)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no center has run in %s; start one with \"rfcenter serve\", or give its folder with --data", dataDir)
	} else if errors.Is(err, fs.ErrPermission) {
		return "", fmt.Errorf("%w; run this as the center's user, or give --url and a token", err)
	}
	return last.URL, err
}

// LocalClient returns an admin's client for that center.
func LocalClient(dataDir string) (*api.Client, error) {
	url, err := LocalURL(dataDir)
	if err != nil {
		return nil, err
	}
	token, err := readAdminToken(dataDir)
	if err != nil {
		return nil, fmt.Errorf("read the admin token: %w", err)
	}
	return api.NewClient(url, token), nil
}

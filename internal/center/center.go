// Package center is rfcenter's server: it takes stations' batches into the store, and answers queries.
package center

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/center/fleet"
	"rfgate/internal/center/forward"
	"rfgate/internal/center/identity"
	"rfgate/internal/center/recount"
	"rfgate/internal/center/rollout"
	"rfgate/internal/durable"
	"rfgate/internal/store"
)

// shutdownGrace lets batches in hand be acknowledged. Any others are simply sent again.
const shutdownGrace = 3 * time.Second

// Options configure a center.
type Options struct {
	DataDir string
	Listen  string
	// Store is "embedded" or an hbase:// URL. Empty means the one used last, or else embedded.
	Store string
	// NTPListen is where to answer NTP: a UDP HOST:PORT, "off", or empty for the same as Listen.
	NTPListen string
	// Advertise are the HOST[:PORT]s that go into join codes, if not this host's own.
	Advertise []string
	// Certificate, if given, is shown to browsers and other programs than rfgate's.
	Certificate *tls.Certificate
	Log         *slog.Logger
}

// Center is a server that has its folder and its port.
type Center struct {
	options    Options
	log        *slog.Logger
	authority  *identity.Authority
	adminToken api.Token
	fleet      *fleet.Fleet
	store      store.Store
	links      *forward.Links
	senders    presence
	archive    *archive.Archive
	listener   net.Listener
	addresses  []string
	batchRoom  *semaphore.Weighted
	storeState storeState
	storeProbe storeProbe
	presence   presence
	limits     limits
	metrics    metrics
	expirer    expirer
	recounter  *recount.Recounter
	rollouts   *rollout.Rollouts
	closers    []func() error
}

// Open prepares a center, creating what its data folder lacks. Serve must follow.
func Open(options Options) (*Center, error) {
	c := &Center{options: options, log: options.Log, batchRoom: semaphore.NewWeighted(maxBatchBytesInHand)}
	c.limits.callers, c.metrics = map[string]*usage{}, newMetrics(c)
	c.metrics.registry.MustRegister(linkCollector{c})
	if err := c.open(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *Center) open() (err error) {
	dir := c.options.DataDir
	if err := durable.MkdirAll(dir); err != nil {
		return fmt.Errorf("make the data folder: %w; choose another with --data", err)
	}
	unlock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, unlock)
	if restoreWasCut(dir) {
		return fmt.Errorf("a restore into %s was interrupted; run \"rfcenter restore\" again", dir)
	}
	removeSnapshots(dir)
	if c.fleet, err = fleet.Open(filepath.Join(dir, fleetFile)); err != nil {
		return err
	}
	c.closers = append(c.closers, c.fleet.Close)
	c.rollouts = rollout.New(c.fleet, c.log)
	if c.authority, err = c.openAuthority(); err != nil {
		return err
	}
	if c.adminToken, err = ensureAdminToken(dir, c.authority.Pin()); err != nil {
		return err
	}
	if c.listener, err = net.Listen("tcp", c.options.Listen); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	c.closers = append(c.closers, func() error { _ = c.listener.Close(); return nil })
	if c.addresses, err = advertised(c.options.Advertise, c.listener.Addr().(*net.TCPAddr)); err != nil {
		return err
	}
	c.offerBands()
	return c.openStore()
}

func (c *Center) openAuthority() (*identity.Authority, error) {
	authority, err := identity.Open(c.options.DataDir)
	if !errors.Is(err, fs.ErrNotExist) {
		return authority, err
	}
	if empty, fleetErr := c.fleet.IsEmpty(); fleetErr != nil || !empty {
		return nil, errors.Join(fleetErr, fmt.Errorf("%w; stations trust only that key, so restore it from a backup", err))
	}
	return identity.Create(c.options.DataDir)
}

func (c *Center) close() (err error) {
	for i := len(c.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, c.closers[i]())
	}
	return err
}

// URL is where this host reaches the center.
func (c *Center) URL() string {
	address := *c.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "https://" + address.String()
}

// Serve answers until ctx ends, and then closes the center.
func (c *Center) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           c.Handler(),
		TLSConfig:         c.authority.TLSConfig(certificateHosts(c.addresses), c.options.Certificate),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(c.log.Handler(), slog.LevelDebug), // a line per port scan
	}
	defer c.serveNTP(ctx)()
	stopExpiring := c.expire(ctx)
	c.closers = append(c.closers, func() error { stopExpiring(); return nil })
	c.links.Start()
	c.inBackground(ctx, c.recounter.Run)
	c.inBackground(ctx, c.rollouts.Run)
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(c.listener, "", "") }()
	c.log.Info("serving", "listen", c.listener.Addr().String(), "stations_use", c.addresses, "store", c.options.Store, "data", c.options.DataDir)
	select {
	case err := <-failed:
		return errors.Join(err, c.close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(err, c.close())
	}
	return c.close()
}

// inBackground runs work until the center closes.
func (c *Center) inBackground(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	c.closers = append(c.closers, func() error {
		cancel()
		running.Wait()
		return nil
	})
}

package center_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rfgate/internal/api"
	"rfgate/internal/center"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/testkit"
	"rfgate/uplink"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// join returns the client of station s1.
func join(t *testing.T, c *centertest.Center) *api.Client {
	credential, err := uplink.Join(t.Context(), c.Code("s1"), "s1", t.TempDir())
	testkit.Must(t, err)
	clients, err := credential.Clients()
	testkit.Must(t, err)
	t.Cleanup(clients[0].Close)
	return clients[0]
}

func send(t *testing.T, client *api.Client, frames ...frame.Frame) error {
	return client.Call(t.Context(), api.BatchesPath, frame.EncodeBatch(frames), &api.Receipt{})
}

func wantRefusal(t *testing.T, err error, status int, words string) {
	t.Helper()
	var refusal *api.Error
	if !errors.As(err, &refusal) || refusal.Status != status || !strings.Contains(refusal.Message, words) {
		t.Errorf("got %v, want status %d and %q", err, status, words)
	}
}

func TestAStationCannotRead(t *testing.T) {
	c := centertest.New(t)
	station := join(t, c)
	testkit.Must(t, send(t, station, testkit.NewSweeper(t, "s1", "fm", 5).Sweep(0)))
	_, err := station.Stream(t.Context(), api.FramesPath, url.Values{"station": {"s1"}}, io.Discard)
	wantRefusal(t, err, http.StatusForbidden, "only send")
	wantRefusal(t, station.Call(t.Context(), api.StationsPath, api.AddStationRequest{Station: "s2"}, nil), http.StatusForbidden, "only send")
}

func TestAStationCannotWriteAsAnother(t *testing.T) {
	c := centertest.New(t)
	own, other := testkit.NewSweeper(t, "s1", "fm", 5).Sweep(0), testkit.NewSweeper(t, "s2", "fm", 5).Sweep(0)
	wantRefusal(t, send(t, join(t, c), own, other), http.StatusForbidden, `"s2"`)
	if len(c.Frames("s1"))+len(c.Frames("s2")) != 0 {
		t.Error("frames were stored")
	}
}

func TestOnlyACredentialWrites(t *testing.T) {
	c := centertest.New(t)
	unspent := api.NewClient(c.Admin.URL, c.Code("s1").Token)
	defer unspent.Close()
	for _, client := range []*api.Client{unspent, c.Admin} {
		wantRefusal(t, send(t, client, testkit.NewSweeper(t, "s1", "fm", 5).Sweep(0)), http.StatusUnauthorized, "credential")
	}
	_, err := unspent.Stream(t.Context(), api.FramesPath, url.Values{"station": {"s1"}}, io.Discard)
	wantRefusal(t, err, http.StatusUnauthorized, "admin.token")
}

func TestJoinCodes(t *testing.T) {
	c := centertest.New(t)
	try := func(code api.JoinCode) error {
		_, err := uplink.Join(t.Context(), code, code.Station, t.TempDir())
		return err
	}
	t.Run("used, across a restart", func(t *testing.T) {
		code := c.Code("s1")
		testkit.Must(t, try(code))
		c.Stop()
		c.Start()
		wantRefusal(t, try(code), http.StatusForbidden, "used")
	})
	t.Run("wrong secret", func(t *testing.T) {
		code := c.Code("s1")
		code.Secret[0]++
		wantRefusal(t, try(code), http.StatusForbidden, "did not issue")
	})
	t.Run("for another station", func(t *testing.T) {
		code := c.Code("s1")
		code.Station = "s2"
		wantRefusal(t, try(code), http.StatusForbidden, "did not issue")
		code.Station = "s1"
		testkit.Must(t, try(code))
	})
	t.Run("expired", func(t *testing.T) {
		var reply api.AddStationReply
		testkit.Must(t, c.Admin.Call(t.Context(), api.StationsPath, api.AddStationRequest{Station: "s1", ValidSeconds: 1}, &reply))
		time.Sleep(time.Until(reply.Expires) + 10*time.Millisecond)
		code, _ := api.ParseJoinCode(reply.Code)
		wantRefusal(t, try(code), http.StatusForbidden, "expired")
	})
	t.Run("another center answers", func(t *testing.T) {
		code := c.Code("s1")
		code.Addresses = []string{centertest.New(t).Options.Listen}
		if err := try(code); !errors.Is(err, api.ErrOtherCenter) {
			t.Error(err)
		}
		code.Addresses = append(code.Addresses, c.Options.Listen)
		testkit.Must(t, try(code))
	})
}

func TestAJoinThatCouldNotBeSavedCanBeRepeated(t *testing.T) {
	c, dir := centertest.New(t), t.TempDir()
	code, obstacle := c.Code("s1"), filepath.Join(dir, "credential.json.tmp")
	testkit.Must(t, os.MkdirAll(filepath.Join(obstacle, "x"), 0o700))
	if _, err := uplink.Join(t.Context(), code, "s1", dir); err == nil {
		t.Fatal("it was saved")
	}
	testkit.Must(t, os.RemoveAll(obstacle))
	_, err := uplink.Join(t.Context(), code, "s1", dir)
	testkit.Must(t, err)
}

func TestPinHoldsOnAStationWhoseClockSays1970(t *testing.T) {
	c := centertest.New(t)
	config := c.Code("s1").Pin.TLSConfig()
	config.Time = func() time.Time { return time.Unix(0, 0) }
	conn, err := tls.Dial("tcp", c.Options.Listen, config)
	testkit.Must(t, err)
	conn.Close()
}

func TestOtherClientsTrustTheCAOrTheGivenCertificate(t *testing.T) {
	handshake := func(c *centertest.Center, roots *x509.CertPool) {
		conn, err := tls.Dial("tcp", c.Options.Listen, &tls.Config{RootCAs: roots})
		testkit.Must(t, err)
		conn.Close()
	}
	own, roots := centertest.New(t), x509.NewCertPool()
	ca, err := os.ReadFile(filepath.Join(own.Options.DataDir, "ca.crt"))
	testkit.Must(t, err)
	roots.AppendCertsFromPEM(ca)
	handshake(own, roots)

	lender := httptest.NewTLSServer(nil)
	lender.Close()
	given := centertest.New(t, func(o *center.Options) { o.Certificate = &lender.TLS.Certificates[0] })
	roots = x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	handshake(given, roots)
	join(t, given)
}

func TestBadBatchesAreRefusedWhole(t *testing.T) {
	c := centertest.New(t)
	station, batch := join(t, c), frame.EncodeBatch(testkit.NewSweeper(t, "s1", "fm", 50).Sweeps(0, 3))
	batch[len(batch)/2]++
	wantRefusal(t, station.Call(t.Context(), api.BatchesPath, batch, nil), http.StatusBadRequest, "checksum")
	if err := station.Call(t.Context(), api.BatchesPath, make([]byte, frame.MaxBatchBytes+1), nil); err == nil || len(c.Frames("s1")) != 0 {
		t.Error("it was stored:", err)
	}
}

func TestBadQueriesNameTheCause(t *testing.T) {
	c := centertest.New(t)
	for query, words := range map[string]string{
		"":                          "station",
		"station=s1&function=SCAN":  "FSCAN",
		"station=s1&type=sound":     "audio",
		"station=s1&from=yesterday": "2027-01-31",
		"station=s1&from=2027-02-01&to=2027-01-01":   "before",
		"station=s1&station=s2":                      "give it once",
		"station=s1&format=xml":                      "json",
		"station=s1&form=2027-01-01T00:00:00%2B0800": `"form"`,
	} {
		parameters, _ := url.ParseQuery(query)
		_, err := c.Admin.Stream(t.Context(), api.FramesPath, parameters, io.Discard)
		wantRefusal(t, err, http.StatusBadRequest, words)
	}
}

func TestAnAnswerThatBreaksOffIsAnError(t *testing.T) {
	c := centertest.New(t)
	sweeps := testkit.NewSweeper(t, "s1", "fm", 100).Sweeps(0, 3000)
	testkit.Must(t, send(t, join(t, c), sweeps...))
	c.Stop()
	path := filepath.Join(c.Options.DataDir, "store.db")
	file, err := os.ReadFile(path)
	testkit.Must(t, err)
	file[bytes.Index(file, sweeps[2900].Data)+20]++
	testkit.Must(t, os.WriteFile(path, file, 0o600))
	c.Start()
	n, err := c.Admin.Stream(t.Context(), api.FramesPath, url.Values{"station": {"s1"}}, io.Discard)
	if n == 0 || err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("%d bytes, %v", n, err)
	}
}

func TestTheDataFolderIsGuarded(t *testing.T) {
	c := centertest.New(t)
	join(t, c)
	if _, err := center.Open(c.Options); err == nil || !strings.Contains(err.Error(), "another rfcenter") {
		t.Error("a second center:", err)
	}
	c.Stop()
	testkit.Must(t, os.Remove(filepath.Join(c.Options.DataDir, "ca.key")))
	if _, err := center.Open(c.Options); err == nil || !strings.Contains(err.Error(), "backup") {
		t.Error("without the key that stations pin:", err)
	}
}

func TestAForgottenStoreFlagKeepsTheStore(t *testing.T) {
	c := centertest.New(t, func(o *center.Options) { o.Store = "hbase://" + testkit.FreeAddress(t) + "/hbase" })
	c.Stop()
	c.Options.Store = ""
	c.Start()
	if _, err := os.Stat(filepath.Join(c.Options.DataDir, "store.db")); err == nil {
		t.Error("it fell back on the embedded store")
	}
}

package api_test

import (
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/identity"
	"rfgate/internal/testkit"
)

func TestRetryAfterIsReadInBothForms(t *testing.T) {
	authority, err := identity.Create(t.TempDir())
	testkit.Must(t, err)
	for _, after := range []string{"120", "Sat, 01 Jan 2000 00:02:00 GMT"} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
			w.Header().Set("Retry-After", after)
			http.Error(w, "<html>busy</html>", http.StatusTooManyRequests)
		}))
		server.Listener = tls.NewListener(server.Listener, authority.TLSConfig(nil, nil))
		server.Start()
		client := api.NewClient("https://"+server.Listener.Addr().String(), api.Token{Pin: authority.Pin()})
		err := client.Call(t.Context(), api.BatchesPath, []byte("x"), nil)
		if refusal, is := errors.AsType[*api.Error](err); !is || refusal.RetryAfter != 2*time.Minute || refusal.Status != http.StatusTooManyRequests {
			t.Errorf("%s: %#v", after, err)
		}
		client.Close()
		server.Close()
	}
}

package center_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/internal/api"
	"rfgate/internal/testkit"
)

func TestAPictureIsCompressedForThoseWhoAsk(t *testing.T) {
	const question = "heat?station=a&task=fm&from=2027-01-10&to=2027-01-17"
	c := withStatistics(t)
	plain, err := askFor(t, c.Admin, question)
	testkit.Must(t, err)
	text, err := os.ReadFile(filepath.Join(c.Options.DataDir, "admin.token"))
	testkit.Must(t, err)
	token, err := api.ParseToken(strings.TrimSpace(string(text)))
	testkit.Must(t, err)
	browser := &http.Transport{TLSClientConfig: token.Pin.TLSConfig()}
	defer browser.CloseIdleConnections()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.Admin.URL+"/v1/"+question, nil)
	testkit.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+token.String())
	response, err := browser.RoundTrip(request)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || !response.Uncompressed || string(body) != plain || response.Header.Get("Content-Type") != "application/json" {
		t.Errorf("%v, %v: got %.100s, want %.100s", err, response.Header, body, plain)
	}
}

// Package pages holds the web pages of both programs. They are plain modules with no build step, and load nothing from outside.
package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

// A program links only the variable that it uses.
var (
	//go:embed shared center
	centerFiles embed.FS
	//go:embed shared station
	stationFiles embed.FS
)

// policy lets a page run only its own files, so that no name or message can become a script.
const policy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// contentTypes are not left to the system, since Windows may have .js as plain text, which a browser refuses to run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Center adds the center's pages to a mux.
func Center(mux *http.ServeMux) { add(mux, centerFiles, "center") }

// Station adds the technician's page to a mux.
func Station(mux *http.ServeMux) { add(mux, stationFiles, "station") }

func add(mux *http.ServeMux, files embed.FS, own string) {
	serve := func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = path.Join(own, "index.html")
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Type", contentTypes[path.Ext(name)])
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(string(content)))
	}
	for _, pattern := range []string{"GET /{$}", "GET /shared/", "GET /" + own + "/"} {
		mux.HandleFunc(pattern, serve)
	}
}

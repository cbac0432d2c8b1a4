package web

import (
	"embed"
	"net/http"
	"strings"
)

// `make web` builds these from web/src. They are committed, so that go install needs no Node.
//
//go:embed assets
var built embed.FS

// assets serves the files, and the page for every other address, since the browser's code draws each screen.
func assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "assets/index.html"
		if file, ok := strings.CutPrefix(r.URL.Path, "/assets/"); ok && file != "" {
			name = "assets/" + file
		}
		// The name of a font has its hash.
		if strings.HasSuffix(name, ".woff2") {
			w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, built, name)
	})
}

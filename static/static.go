// Package static holds the stylesheets, the scripts and the icon.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

// Prefix is where the files are served.
const Prefix = "/static/"

//go:embed *.css *.js *.svg
var files embed.FS

// version changes whenever any file does. It is a folder of the address, so that imports between scripts carry it too.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	entries, _ := fs.ReadDir(files, ".") // embedded files are always readable
	for _, entry := range entries {
		data, _ := files.ReadFile(entry.Name())
		hash.Write(data)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// URL returns a file's address.
func URL(name string) string { return Prefix + version() + "/" + name }

// Handler serves the files, for browsers to keep.
func Handler() http.Handler {
	server := http.FileServerFS(files)
	return http.StripPrefix(URL(""), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		server.ServeHTTP(w, r)
	}))
}

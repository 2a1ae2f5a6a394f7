package centertest

import (
	"path/filepath"
	"testing"

	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store/embedded"
	"rfgate/internal/testkit"
)

// Stored returns the very bytes of a station's frames of some types, from a stopped center's embedded store.
func Stored(t testing.TB, dataDir, station string, typeNames ...string) (bytes []byte) {
	t.Helper()
	rows, err := embedded.OpenReadOnly(filepath.Join(dataDir, "store.db"))
	testkit.Must(t, err)
	defer rows.Close()
	q := archive.Query{Station: station}
	for _, name := range typeNames {
		types, err := frame.ParseDataTypes(name)
		testkit.Must(t, err)
		q.Types = append(q.Types, types...)
	}
	for f, err := range archive.New(rows).Frames(t.Context(), q) {
		testkit.Must(t, err)
		bytes = append(bytes, frame.EncodeBatch([]frame.Frame{f})...)
	}
	return bytes
}

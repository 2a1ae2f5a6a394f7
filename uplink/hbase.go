package uplink

import (
	"log/slog"

	"rfgate/internal/archive"
	"rfgate/internal/store/hbase"
)

// NewHBase returns the target that writes rows straight into HBase. It connects on first use.
func NewHBase(url string, log *slog.Logger) (Target, error) {
	store, err := hbase.Open(url, log)
	if err != nil {
		return nil, err
	}
	return archive.New(store), nil
}

// CheckHBaseURL says what is wrong with an hbase:// URL.
func CheckHBaseURL(url string) error { return hbase.CheckURL(url) }

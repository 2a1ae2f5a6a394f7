package hbase_test

import (
	"strings"
	"testing"

	"rfgate/internal/store/hbase"
)

var goodURLs = map[string][3]string{
	"hbase://zk":                       {"zk:2181", "/hbase", ""},
	" HBase://zk/ ":                    {"zk:2181", "/hbase", ""},
	"hbase://a:1,b, c:3/hbase-secure/": {"a:1,b:2181,c:3", "/hbase-secure", ""},
	"hbase://[::1],[::2]:7/a/b":        {"[::1]:2181,[::2]:7", "/a/b", ""},
	"hbase://192.0.2.1?prefix=north_":  {"192.0.2.1:2181", "/hbase", "north_"},
}

func TestURL(t *testing.T) {
	for url, want := range goodURLs {
		quorum, root, prefix, err := hbase.Parse(url)
		if got := [3]string{quorum, root, prefix}; err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", url, got, err, want)
		}
	}
}

func TestBadURL(t *testing.T) {
	for url, want := range map[string]string{
		"":                         "does not start with hbase://",
		"https://zk":               "does not start with hbase://",
		"hbase://":                 "not a host name",
		"hbase://a,,b":             "not a host name",
		"hbase://a，b":              "not a host name",
		"hbase://::1":              "too many colons",
		"hbase://zk:":              "not a port",
		"hbase://zk:0":             "not a port",
		"hbase://zk:65536":         "not a port",
		"hbase://a/hbase,b/hbase":  "not a ZooKeeper path",
		"hbase://zk?table=a":       "only option",
		"hbase://zk?prefix=a&b=c":  "only option",
		"hbase://zk?prefix=":       "cannot name a table",
		"hbase://zk?prefix=space:": "cannot name a table",
		"hbase://me:secret@zk":     "no user or password",
	} {
		if err := hbase.CheckURL(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", url, err, want)
		}
	}
}

func FuzzURL(f *testing.F) {
	for url := range goodURLs {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		quorum, root, prefix, err := hbase.Parse(url)
		if err != nil {
			return
		}
		again := "hbase://" + quorum + root
		if prefix != "" {
			again += "?prefix=" + prefix
		}
		if q, r, p, err := hbase.Parse(again); err != nil || q != quorum || r != root || p != prefix {
			t.Errorf("%q became %q, and that %q %q %q, %v", url, again, q, r, p, err)
		}
	})
}

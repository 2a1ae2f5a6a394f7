package database

import (
	"cmp"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "github.com/microsoft/go-mssqldb" // registers sqlserver
	_ "github.com/sijms/go-ora/v2"      // registers oracle
	_ "modernc.org/sqlite"              // registers sqlite
)

// connectTimeout is long for any link that an import could use.
const connectTimeout = 30 * time.Second

// dialect is what differs between kinds of database.
type dialect struct {
	open func(*address) (*sql.DB, error)
	// quotes go around a name, and parameter stands for a statement's one bound value.
	quotes, parameter string
	// readOnly is whether the driver can begin a read-only transaction. Then comes prelude.
	readOnly bool
	prelude  string
	// selecting goes before each selected column.
	selecting string
	// zoned are the types whose values are instants. Any other time is the digits of a clock.
	zoned []string
	// fold gives what an unquoted name means, where letter case matters.
	fold func(string) string
}

var (
	postgres = &dialect{
		open: openPostgres, quotes: `""`, parameter: "$1", readOnly: true, zoned: []string{"TIMESTAMPTZ"}, fold: strings.ToLower,
		prelude: "SET LOCAL enable_sort = off", // an index gives the first row at once
	}
	mariadb = &dialect{
		open: openMySQL, quotes: "``", parameter: "?", readOnly: true, zoned: []string{"TIMESTAMP"},
		// The server must wait for as long as the sink does: a year is the most that it allows.
		prelude: "SET SESSION time_zone = '+00:00', net_write_timeout = 31536000",
	}
	// A plus hides the declared type, by which the driver would take a zoneless text for UTC.
	sqlite    = &dialect{open: openSQLite, quotes: `""`, parameter: "?", selecting: "+"}
	sqlServer = &dialect{open: openByURL, quotes: "[]", parameter: "@p1", zoned: []string{"DATETIMEOFFSET"}}
	oracle    = &dialect{
		open: openByURL, quotes: `""`, parameter: ":1", prelude: "SET TRANSACTION READ ONLY", fold: strings.ToUpper,
		zoned: []string{"TIMESTAMPTZ", "TIMESTAMPTZ_DTY", "TIMESTAMPELTZ", "TIMESTAMPLTZ_DTY"},
	}

	dialects = map[string]*dialect{
		"postgres": postgres, "postgresql": postgres, "mysql": mariadb, "mariadb": mariadb,
		"sqlite": sqlite, "sqlserver": sqlServer, "oracle": oracle,
	}
)

func (d *dialect) quote(name string) string {
	closing := d.quotes[1:]
	return d.quotes[:1] + strings.ReplaceAll(name, closing, closing+closing) + closing
}

// quoteTable quotes a name that may have a schema before it.
func (d *dialect) quoteTable(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = d.quote(part)
	}
	return strings.Join(parts, ".")
}

func openByURL(a *address) (*sql.DB, error) { return sql.Open(a.url.Scheme, a.withPassword()) }

func openPostgres(a *address) (*sql.DB, error) {
	config, err := pgx.ParseConfig(a.url.String())
	if err != nil {
		return nil, err
	}
	config.Password = cmp.Or(a.password, config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	return stdlib.OpenDB(*config), nil
}

func openMySQL(a *address) (*sql.DB, error) {
	parameters := a.url.Query()
	server := "tcp(" + a.url.Host + ")"
	if socket := parameters.Get("socket"); socket != "" {
		server = "unix(" + socket + ")"
		parameters.Del("socket")
	}
	config, err := mysql.ParseDSN(server + "/?" + parameters.Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.Passwd, config.DBName = a.url.User.Username(), a.password, strings.TrimPrefix(a.url.Path, "/")
	config.ParseTime, config.MultiStatements, config.Logger = false, false, &mysql.NopLogger{}
	config.Timeout = cmp.Or(config.Timeout, connectTimeout)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func openSQLite(a *address) (*sql.DB, error) {
	if _, err := os.Stat(a.url.Path); err != nil {
		return nil, err
	}
	file := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(a.url.Path), "/"),
		RawQuery: "mode=ro&_pragma=query_only(1)&_pragma=busy_timeout(30000)",
	}
	return sql.Open("sqlite", file.String())
}

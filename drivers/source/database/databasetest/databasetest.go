// Package databasetest gives tests databases of their own: a SQLite file, and
// with the build tag databases also private PostgreSQL and MariaDB servers.
package databasetest

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // registers sqlite

	"rfgate/internal/testkit"
)

// Password is that of the user in a server's URL. It has signs that a URL must escape.
const Password = "s3cr@t/Wörd"

// Database is one that a test may write to.
type Database struct {
	// Kind is sqlite, postgres or mariadb.
	Kind, URL string
	DB        *sql.DB
}

var starters = map[string]func(*testing.T) *Database{"sqlite": startSQLite}

// Each runs a test on each kind of database.
func Each(t *testing.T, test func(*testing.T, *Database)) {
	for kind, start := range starters {
		t.Run(kind, func(t *testing.T) {
			d := start(t)
			d.Kind = kind
			test(t, d)
		})
	}
}

func open(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	testkit.Must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func startSQLite(t *testing.T) *Database {
	path := filepath.Join(t.TempDir(), "history #1.db")
	return &Database{URL: "sqlite:" + path, DB: open(t, "sqlite", path+"?_pragma=synchronous(off)")}
}

// Exec runs a statement that is spelt for MariaDB, with names in backquotes.
func (d *Database) Exec(t testing.TB, statement string, parameters ...any) {
	t.Helper()
	if d.Kind == "postgres" {
		var spelt strings.Builder
		for i, part := range strings.Split(forPostgres.Replace(statement), "?") {
			if i > 0 {
				fmt.Fprintf(&spelt, "$%d", i)
			}
			spelt.WriteString(part)
		}
		statement = spelt.String()
	}
	_, err := d.DB.Exec(statement, parameters...)
	testkit.Must(t, err)
}

var forPostgres = strings.NewReplacer("`", `"`, "BLOB", "BYTEA", "DATETIME", "TIMESTAMP", "FLOAT", "REAL", "DOUBLE", "DOUBLE PRECISION")

// rowsPerInsert keeps a statement's parameters within every server's limit.
const rowsPerInsert = 100

// Insert adds rows to a table.
func (d *Database) Insert(t testing.TB, table string, rows ...[]any) {
	t.Helper()
	for len(rows) > 0 {
		n := min(len(rows), rowsPerInsert)
		var parameters []any
		for _, row := range rows[:n] {
			parameters = append(parameters, row...)
		}
		one := ",(?" + strings.Repeat(",?", len(rows[0])-1) + ")"
		d.Exec(t, "INSERT INTO "+table+" VALUES "+strings.Repeat(one, n)[1:], parameters...)
		rows = rows[n:]
	}
}

// Mapping writes a mapping file with the database's url and then these lines.
func (d *Database) Mapping(t testing.TB, lines string) string {
	path := filepath.Join(t.TempDir(), "mapping.toml")
	testkit.Must(t, os.WriteFile(path, fmt.Appendf(nil, "url = '%s'\n%s\n", d.URL, lines), 0o600))
	return path
}

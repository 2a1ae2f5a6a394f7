//go:build databases && linux

package databasetest

import (
	"bytes"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers mysql
	_ "github.com/jackc/pgx/v5/stdlib" // registers pgx

	"rfgate/internal/testkit"
)

func init() { starters["postgres"], starters["mariadb"] = startPostgres, startMariaDB }

// server is a folder and an address for one. Root runs it as nobody, as both servers refuse root.
type server struct {
	t                  *testing.T
	dir, address, port string
	owner              *syscall.Credential
}

func newServer(t *testing.T) *server {
	dir, err := os.MkdirTemp("", "rfgate-db-") // nobody cannot enter a test's own
	testkit.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &server{t: t, dir: dir, address: testkit.FreeAddress(t)}
	_, s.port, _ = net.SplitHostPort(s.address)
	if os.Getuid() == 0 {
		nobody, err := user.Lookup("nobody")
		testkit.Must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		testkit.Must(t, os.Chown(dir, uid, gid))
	}
	return s
}

// command finds a program on the path, or where Debian puts it.
func (s *server) command(program string, args ...string) *exec.Cmd {
	for _, dir := range []string{"/usr/sbin", "/usr/lib/postgresql/*/bin"} {
		if found, _ := filepath.Glob(filepath.Join(dir, program)); len(found) > 0 {
			program = found[len(found)-1]
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (s *server) file(name, text string) string {
	path := filepath.Join(s.dir, name)
	testkit.Must(s.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (s *server) prepare(cmd *exec.Cmd) {
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%v; check that postgresql and mariadb-server-core are installed\n%s", err, output)
	}
}

func (s *server) serve(d *Database, stop syscall.Signal, program string, args ...string) *Database {
	var log bytes.Buffer
	cmd := s.command(program, args...)
	cmd.Stderr = &log
	testkit.Must(s.t, cmd.Start())
	up := false
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(stop)
		if _ = cmd.Wait(); !up {
			s.t.Log(log.String())
		}
	})
	testkit.Eventually(s.t, program+" answers", func() bool { return d.DB.Ping() == nil })
	up = true
	return d
}

func (s *server) url(scheme, database string) string {
	return (&url.URL{Scheme: scheme, User: url.UserPassword("tester", Password), Host: s.address, Path: database}).String()
}

// Neither server's zone is UTC, which would hide a time that is taken in the wrong one.

func startPostgres(t *testing.T) *Database {
	s := newServer(t)
	s.prepare(s.command("initdb", "-D", "data", "-U", "tester", "--pwfile", s.file("password", Password), "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"))
	address := s.url("postgres", "postgres")
	return s.serve(&Database{URL: address, DB: open(t, "pgx", address+"?default_query_exec_mode=describe_exec")}, syscall.SIGQUIT,
		"postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F", "-c", "timezone=America/Lima")
}

func startMariaDB(t *testing.T) *Database {
	s := newServer(t)
	common := []string{"--no-defaults", "--datadir=" + s.dir, "--innodb-log-file-size=32M", "--innodb-flush-log-at-trx-commit=0"}
	// mariadb-install-db would need the package that also installs a service.
	script := []byte("CREATE DATABASE mysql;\nUSE mysql;\n")
	for _, name := range []string{"system_tables.sql", "system_tables_data.sql"} {
		found, _ := filepath.Glob("/usr/share/m[ya]*/m*_" + name)
		if len(found) == 0 {
			t.Fatal("MariaDB is missing; install mariadb-server-core")
		}
		part, err := os.ReadFile(found[0])
		testkit.Must(t, err)
		script = append(script, part...)
	}
	bootstrap := s.command("mariadbd", append(common, "--bootstrap")...)
	bootstrap.Stdin = bytes.NewReader(script)
	s.prepare(bootstrap)
	setUp := fmt.Sprintf("SET NAMES utf8mb4;\nCREATE DATABASE history;\nGRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '%s';\n", Password)
	db := open(t, "mysql", fmt.Sprintf("tester:%s@tcp(%s)/history", Password, s.address))
	return s.serve(&Database{URL: s.url("mariadb", "history"), DB: db}, syscall.SIGKILL, "mariadbd", append(common,
		"--bind-address=127.0.0.1", "--port="+s.port, "--socket="+filepath.Join(s.dir, "socket"), "--skip-name-resolve", "--character-set-server=utf8mb4",
		"--init-file="+s.file("init.sql", setUp), "--default-time-zone=-05:00", "--net-write-timeout=1")...)
}

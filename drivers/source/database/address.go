package database

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const exampleURL = `"postgres://reader@db.example/monitoring"`

// address is where a database is. No message may quote what was typed for it.
type address struct {
	dialect *dialect
	// url has no password. For SQLite it has only a Path, which is the file's.
	url                        *url.URL
	password, passwordVariable string
}

func (a *address) parseURL(text, dir string) error {
	scheme, rest, _ := strings.Cut(text, ":")
	d := dialects[strings.ToLower(scheme)]
	if d == nil {
		return errors.New("it must begin with postgres://, mysql://, mariadb://, sqlite:, sqlserver:// or oracle://")
	}
	if d == sqlite {
		path := strings.TrimPrefix(rest, "//")
		if path == "" {
			return errors.New(`it names no file; write it as in "sqlite:history.db"`)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err := filepath.Abs(path)
		a.dialect, a.url = d, &url.URL{Path: path}
		return err
	}
	// A bare sign in a password would turn the rest of it into a host or a path, which errors do show.
	malformed := errors.New("it is malformed; write it as in " + exampleURL + ", and give a password that has signs such as / ? # @ % by password_env")
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || strings.Contains(text, "#") || strings.Contains(u.Path+u.RawQuery, "@") {
		return malformed
	}
	parameters, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return malformed
	}
	if u.User != nil {
		a.password, _ = u.User.Password()
		u.User = url.User(u.User.Username())
	}
	for name := range parameters {
		if strings.EqualFold(name, "password") || strings.EqualFold(name, "pwd") {
			return errors.New("its password is among the parameters; put it after the user, as user:password@host, or give it by password_env")
		}
	}
	a.dialect, a.url = d, u
	return nil
}

// findPassword takes the password from the environment, if that is where it is.
func (a *address) findPassword() error {
	if a.passwordVariable == "" {
		return nil
	}
	var set bool
	if a.password, set = os.LookupEnv(a.passwordVariable); !set {
		// Its name is not shown, as people put the password itself there.
		return errors.New("the environment variable that password_env names is not set; set it to the password")
	}
	return nil
}

func (a *address) withPassword() string {
	u := *a.url
	if a.password != "" {
		u.User = url.UserPassword(u.User.Username(), a.password)
	}
	return u.String()
}

// failure words a driver's error, which may quote the address, without the password.
func (a *address) failure(doing string, err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if a.password != "" {
		escaped := strings.TrimPrefix(url.UserPassword("", a.password).String(), ":")
		text = strings.NewReplacer(escaped, "...", a.password, "...").Replace(text)
	}
	return fmt.Errorf("%s: %s", doing, text)
}

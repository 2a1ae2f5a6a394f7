package rmtp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// login is empty for a server that wants none.
type login struct {
	line string
	// masked is the line as a trace shows it.
	masked string
	// password finds it anywhere, and echo only after its key.
	password, echo *regexp.Regexp
	// spellings are the bytes in which a server might send it back, in lower case.
	spellings [][]byte
}

func newLogin(user, password string) (login, error) {
	switch {
	case user == "" && password == "":
		return login{}, nil
	case user == "":
		return login{}, errors.New("there is a password but no user; add the user, or remove the password")
	case strings.ContainsFunc(user+password, func(r rune) bool { return r == ',' || unicode.IsControl(r) }):
		return login{}, errors.New("RMTP cannot carry a comma or a control character in a user or password; change it on the server")
	}
	gbk, start := simplifiedchinese.GBK.NewEncoder(), "RMTP:VERIF:METHOD=01,USER="+user+",PASSWD="
	line, err := gbk.String(start + password)
	if err != nil {
		return login{}, errors.New("the user or password has a character that GBK lacks; change it on the server")
	}
	l := login{line: line, masked: start + "***"}
	if password != "" {
		// Some servers echo a line in upper case.
		l.password = regexp.MustCompile("(?i)" + regexp.QuoteMeta(password))
		l.echo = regexp.MustCompile(`(?i)(PASSWD\s*=\s*)` + regexp.QuoteMeta(password))
		for _, text := range []string{password, strings.ToUpper(password)} {
			l.spellings = append(l.spellings, lowerASCII([]byte(text)))
			if coded, err := gbk.Bytes([]byte(text)); err == nil {
				l.spellings = append(l.spellings, lowerASCII(coded))
			}
		}
	}
	return l, nil
}

// maxQuotedRunes keeps a server's words to a line of the log.
const maxQuotedRunes = 200

// quote makes a server's words fit for an error or the log.
func (l login) quote(text string) string {
	if l.password != nil {
		text = l.password.ReplaceAllLiteralString(text, "***")
	}
	return fmt.Sprintf("%.*q", maxQuotedRunes, text)
}

// text makes a server's words fit to be stored. Only an echo of the login is
// masked, or a password such as 1 would spoil every figure.
func (l login) text(raw []byte) string {
	if l.echo == nil {
		return decodeText(raw)
	}
	return l.echo.ReplaceAllString(decodeText(raw), "${1}***")
}

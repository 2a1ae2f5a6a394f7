package rmtpsim

import (
	"bufio"
	"bytes"
	"context"
	"net"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
)

const (
	// maxLineBytes holds the longest list of an MSCAN.
	maxLineBytes = 1 << 20
	// maxTextBytes keeps an echo of a client's words within a frame.
	maxTextBytes = 8000
	// readPause lets lines that a client sends without waiting fall into one read.
	readPause = 5 * time.Millisecond
)

// client is the server's side of one connection. A net.Conn keeps each write in
// one piece, so replies and sweeps need no lock between them.
type client struct {
	*Server
	conn     net.Conn
	receiver *arbiter
	loggedIn bool
	// claim is set by a function line, and running by PARAM.
	claim   *claim
	running *run
	// pause, if set, ends the goroutine that sends data, and waits for it.
	pause func()
	// background is every other goroutine that uses the connection.
	background sync.WaitGroup
}

func (c *client) serve(ctx context.Context) {
	defer c.background.Wait()
	defer c.stop()
	defer c.conn.Close()
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	context.AfterFunc(ctx, func() { _ = c.conn.Close() })

	c.write([]byte(c.spaced("RMTP:VERSION:01.01") + "\n"))
	lines := bufio.NewScanner(c.conn)
	lines.Buffer(nil, maxLineBytes)
	if c.Quirks.OneCommandPerRead {
		lines.Split(firstLineOfRead)
	}
	for lines.Scan() {
		line := lines.Text()
		if !utf8.ValidString(line) {
			line, _ = simplifiedchinese.GBK.NewDecoder().String(line)
		}
		if c.Heard != nil {
			c.Heard(line)
		}
		if !c.obey(ctx, line) {
			return
		}
		if c.Quirks.OneCommandPerRead {
			time.Sleep(readPause)
		}
	}
}

func firstLineOfRead(read []byte, _ bool) (advance int, line []byte, err error) {
	if len(read) > 0 {
		line, _, _ = bytes.Cut(read, []byte("\n"))
	}
	return len(read), line, nil
}

// obey carries out a line, and reports whether the connection stays open.
func (c *client) obey(ctx context.Context, line string) bool {
	protocol, rest, _ := strings.Cut(line, ":")
	verb, arguments, _ := strings.Cut(rest, ":")
	verb = strings.ToUpper(strings.TrimSpace(verb))
	switch {
	case !strings.EqualFold(protocol, "RMTP"):
	case verb == "VERIF":
		return c.verify(arguments)
	case c.User != "" && !c.loggedIn:
		return c.fail("请先登录 (log in first)")
	case keysOf[verb] != nil && verb != channelFunction:
		return c.grant(verb, arguments)
	case verb == "PARAM":
		return c.start(ctx, line, arguments)
	case verb == "ALTER" && !c.Quirks.NoAlter:
		return c.change(ctx, func() bool { return c.alter(line, arguments) })
	case verb == "AUDIO":
		return c.change(ctx, func() bool { return c.switchAudio(arguments) })
	case verb == channelFunction:
		return c.change(ctx, func() bool { return c.channel(line, arguments) })
	case queries[verb] != nil:
		return c.answer(verb, arguments)
	case verb == "RSTOP":
		if c.stop(); !c.Quirks.Mute {
			c.result("SUCCESSED", "stopped")
		}
		return true
	}
	switch {
	case c.Quirks.Mute:
		return true
	case c.Quirks.UnframedFailure:
		c.write([]byte("RESULT:FAILURE;Info: unknown command\n"))
		return true
	}
	return c.fail("unknown or unsupported command")
}

func (c *client) verify(arguments string) bool {
	c.loggedIn = c.User == "" || arguments == "METHOD=01,USER="+c.User+",PASSWD="+c.Password
	answer := "+OK"
	if !c.loggedIn {
		answer = "+REFUSE"
	} else if c.Quirks.LowerCaseLogin {
		answer = "+ok"
	}
	c.write([]byte(c.spaced("RMTP:VERIF:"+answer) + "\n"))
	return c.loggedIn
}

func (c *client) fail(info string) (stayOpen bool) { return c.failAs("FAILURE", info) }

func (c *client) failAs(status, info string) (stayOpen bool) {
	c.result(status, info)
	return !c.Quirks.CloseOnFailure
}

func (c *client) result(status, info string) {
	if c.Quirks.LooseText {
		info = " " + info + "\n"
	}
	c.sendText(typeResult, c.spaced("RESULT:"+status)+";Info:"+info)
}

func (s *Server) spaced(text string) string {
	if s.Quirks.StraySpaces {
		return strings.ReplaceAll(text, ":", ": ")
	}
	return text
}

func (s *Server) encode(text string) string {
	if !s.Quirks.UTF8 {
		text, _ = encoding.ReplaceUnsupported(simplifiedchinese.GBK.NewEncoder()).String(text)
	}
	return text
}

func (c *client) sendText(dataType byte, text string) {
	text = c.encode(text)
	c.send(dataType, []byte(text[:min(len(text), maxTextBytes)]))
}

func (c *client) send(dataType byte, payload []byte) {
	c.write(appendFrame(nil, c.now(), dataType, payload))
}

// write reports whether the client is still there. If not, reading fails too and ends it.
func (c *client) write(b []byte) bool {
	_, err := c.conn.Write(b)
	return err == nil
}

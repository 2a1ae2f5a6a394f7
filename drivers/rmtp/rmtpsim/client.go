package rmtpsim

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// client is the server's side of one connection. A net.Conn keeps each write in
// one piece, so replies and sweeps need no lock between them.
type client struct {
	*Server
	conn     net.Conn
	loggedIn bool
	granted  bool
	// stopScan is set while a scan runs.
	stopScan context.CancelFunc
	scanning sync.WaitGroup
}

func (c *client) serve(ctx context.Context) {
	defer c.scanning.Wait()
	defer c.conn.Close()
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	context.AfterFunc(ctx, func() { _ = c.conn.Close() })

	c.write([]byte("RMTP:VERSION:01.01\n"))
	for lines := bufio.NewScanner(c.conn); lines.Scan(); {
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
	}
}

// obey carries out a line, and reports whether the connection stays open.
func (c *client) obey(ctx context.Context, line string) bool {
	protocol, rest, _ := strings.Cut(line, ":")
	verb, arguments, _ := strings.Cut(rest, ":")
	switch strings.ToUpper(protocol + ":" + strings.TrimSpace(verb)) {
	case "RMTP:VERIF":
		return c.verify(arguments)
	case "RMTP:FSCAN":
		return c.grant(arguments)
	case "RMTP:PARAM":
		return c.start(ctx, line, arguments)
	case "RMTP:RSTOP":
		if c.stopScan != nil {
			c.stopScan()
			c.scanning.Wait()
		}
		c.stopScan, c.granted = nil, false
		if !c.Quirks.Mute {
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
	c.write([]byte("RMTP:VERIF:" + answer + "\n"))
	return c.loggedIn
}

func (c *client) grant(arguments string) bool {
	fields := strings.Split(arguments, ":")
	priority, err := strconv.Atoi(fields[len(fields)-1])
	switch {
	case c.User != "" && !c.loggedIn:
		return c.fail("请先登录 (log in first)")
	case c.granted:
		return c.fail("this connection already has a measurement")
	case len(fields) != 3 || fields[0] == "" || fields[1] == "" || err != nil || priority < 0 || priority > 9:
		return c.fail("expected a station id, a center id and a priority of 0 to 9")
	case c.HeldBy != "" && priority <= c.HeldPriority:
		c.result(fmt.Sprintf("REFUSE;CID:%s;PRI:%d;FUNC:FIXFQ", c.HeldBy, c.HeldPriority), "设备忙 (busy)")
	default:
		c.granted = true
		c.result("SUCCESSED;CID:;PRI:;FUNC:", "ready")
	}
	return true
}

func (c *client) start(ctx context.Context, line, arguments string) bool {
	if !c.granted || c.stopScan != nil {
		return c.fail("PARAM must follow a function line")
	}
	s, err := c.parseScan(arguments)
	if err != nil {
		return c.fail(err.Error())
	}
	if c.Quirks.EchoParameters {
		s.report = strings.ToUpper(line)
	}
	c.result("SUCCESSED", "started")
	c.sendText(typeDeviceParameters, s.report)
	c.write(appendFrame(nil, c.now(), typeDescription, c.description(s.axis)))
	ctx, c.stopScan = context.WithCancel(ctx)
	c.scanning.Go(func() { c.sweep(ctx, s.axis) })
	return true
}

func (c *client) fail(info string) (stayOpen bool) {
	c.result("FAILURE", info)
	return !c.Quirks.CloseOnFailure
}

func (c *client) result(status, info string) {
	if c.Quirks.LooseText {
		info = " " + info + "\n"
	}
	c.sendText(typeResult, "RESULT:"+status+";Info:"+info)
}

// maxTextBytes keeps an echo of a client's words within a frame.
const maxTextBytes = 8000

func (c *client) sendText(dataType byte, text string) {
	if !c.Quirks.UTF8 {
		text, _ = encoding.ReplaceUnsupported(simplifiedchinese.GBK.NewEncoder()).String(text)
	}
	c.write(appendFrame(nil, c.now(), dataType, []byte(text[:min(len(text), maxTextBytes)])))
}

// write reports whether the client is still there. If not, reading fails too and ends it.
func (c *client) write(b []byte) bool {
	_, err := c.conn.Write(b)
	return err == nil
}

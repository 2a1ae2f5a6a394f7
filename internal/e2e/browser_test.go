//go:build browser

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"rfgate/internal/testkit"
)

// browser is a headless Chromium, from the PATH or RFGATE_CHROMIUM. An error on its console fails the test.
type browser struct {
	t         *testing.T
	ctx       context.Context
	downloads string
}

// newBrowser tolerates console errors that hold any of the expected words, such as the status of a refusal that is tested.
func newBrowser(t *testing.T, language string, expected ...string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(cmp.Or(os.Getenv("RFGATE_CHROMIUM"), "chromium")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("accept-lang", language), chromedp.Flag("ignore-certificate-errors", true),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.Env("TZ=Asia/Shanghai"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	b := &browser{t: t, ctx: ctx, downloads: t.TempDir()}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		stop()
		listening.Wait()
	})
	b.do(chromedp.EmulateViewport(1400, 900))
	_, err := chromedp.Call(ctx, devtools.SetDownloadBehavior, devtools.SetDownloadBehaviorParams{Behavior: devtools.SetDownloadBehaviorBehaviorAllow, DownloadPath: b.downloads})
	testkit.Must(t, err)
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			tolerated := slices.ContainsFunc(expected, func(words string) bool { return strings.Contains(message.Text, words) })
			if (message.Type == "error" || message.IsException()) && !tolerated {
				t.Errorf("the console says: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.ctx, actions...))
}

// evaluate calls a JavaScript function, and returns its result.
func evaluate[T any](b *browser, function string, args ...any) T {
	b.t.Helper()
	arguments, _ := json.Marshal(append([]any{}, args...))
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, arguments), chromedp.EvalAwaitPromise))
	testkit.Must(b.t, err)
	return result
}

// open loads a page anew, even if only its fragment differs.
func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// until waits for a JavaScript function to return something true.
func (b *browser) until(function string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(40 * time.Second); !evaluate[bool](b, "(...args) => Boolean(("+function+")(...args))", args...); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never: %s %q, at %s, which shows:\n%s", function, args, b.url(), b.text("body"))
		}
	}
}

func (b *browser) url() string { return evaluate[string](b, "() => location.href") }

func (b *browser) text(selector string) string {
	return evaluate[string](b, "(s) => [...document.querySelectorAll(s)].map((e) => e.innerText).join('\\n')", selector)
}

// sees waits until each of the words is in some element that a selector matches.
func (b *browser) sees(selector string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		b.until("(s, word) => [...document.querySelectorAll(s)].some((e) => e.innerText.includes(word))", selector, word)
	}
}

// click presses the button, link or label with this text, with the mouse.
func (b *browser) click(text string) {
	b.t.Helper()
	const find = `(text) => [...document.querySelectorAll("button, a, label, summary")].find((e) => e.innerText.trim() === text && !e.disabled && e.offsetParent)`
	b.until(find, text)
	at := evaluate[[2]float64](b, `(text) => { const e = (`+find+`)(text); e.scrollIntoView({block: "center"}); const r = e.getClientRects()[0]; return [r.x + r.width / 2, r.y + r.height / 2]; }`, text)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// enter sets a field or a choice by its name, as typing and leaving it would.
func (b *browser) enter(name, value string) {
	b.t.Helper()
	b.until(`(name, value) => { const e = document.getElementsByName(name)[0]; if (!e || e.disabled || e.options && ![...e.options].some((o) => o.value === value)) return false;
		e.value = value; for (const type of ["input", "change", "blur"]) e.dispatchEvent(new Event(type, {bubbles: true})); return true; }`, name, value)
}

// drawn waits for a chart's picture.
func (b *browser) drawn(chart string) {
	b.t.Helper()
	b.until("(s) => document.querySelector(s)", ".chart."+chart+"[data-state=drawn]")
}

// within returns a point of a chart's element, given as shares of its width and height.
func (b *browser) within(chart string, x, y float64) (float64, float64) {
	b.t.Helper()
	b.drawn(chart)
	r := evaluate[[4]float64](b, `(s) => { const e = document.querySelector(s); e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return [r.x, r.y, r.width, r.height]; }`, ".chart."+chart)
	return r[0] + x*r[2], r[1] + y*r[3]
}

// readout points at a chart, and returns what the cursor says.
func (b *browser) readout(chart string, x, y float64) string {
	b.t.Helper()
	x, y = b.within(chart, x, y)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.until("(s) => document.querySelector(s)", ".chart."+chart+" .readout:not([hidden])")
	return b.text(".chart." + chart + " .readout")
}

// drag returns once the view that it leads to has replaced this one. A drag of no length is a click.
func (b *browser) drag(chart string, fromX, fromY, toX, toY float64) {
	b.t.Helper()
	fromX, fromY = b.within(chart, fromX, fromY)
	toX, toY = b.within(chart, toX, toY)
	b.replacing(func() {
		left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, fromX, fromY, left...), chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, toX, toY, chromedp.ButtonLeft),
			chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, toX, toY, left...))
	})
}

// replacing does something, and waits for the new view that it leads to.
func (b *browser) replacing(action func()) {
	b.t.Helper()
	evaluate[bool](b, `() => Boolean(document.querySelector("main > *").dataset.old = "yes")`)
	action()
	b.until(`() => !document.querySelector("[data-old]")`)
}

// download presses a button, and returns the file that it saves.
func (b *browser) download(text string) (content string) {
	b.t.Helper()
	b.click(text)
	testkit.Eventually(b.t, "the file is saved", func() bool {
		files, _ := os.ReadDir(b.downloads)
		if len(files) != 1 || strings.HasSuffix(files[0].Name(), ".crdownload") || strings.HasPrefix(files[0].Name(), ".") {
			return false
		}
		path := filepath.Join(b.downloads, files[0].Name())
		saved, err := os.ReadFile(path)
		content = string(saved)
		return err == nil && len(saved) > 0 && os.Remove(path) == nil
	})
	return content
}

// fits checks the page on a phone and on a wide screen, and saves both pictures in RFGATE_SCREENSHOTS if that is set.
func (b *browser) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1400} {
		b.do(chromedp.EmulateViewport(width, 900))
		if over := evaluate[int](b, `async () => { await new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r))); return document.documentElement.scrollWidth - innerWidth; }`); over > 0 {
			b.t.Errorf("%s is %d pixels too wide at %d", name, over, width)
		}
		if dir := os.Getenv("RFGATE_SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			testkit.Must(b.t, err)
			writeIn(b.t, dir, fmt.Sprintf("%s-%d.png", name, width), picture)
		}
	}
}

// page returns the link to a center's page, such as "fleet?search=x", logged in with a new token.
func (c *center) page(view string, tokenFlags ...string) string {
	name := fmt.Sprint("user", time.Now().UnixNano()%1e6)
	token := strings.TrimSpace(run(c.t, append([]string{"rfcenter", "token", "add", name, "--data", c.dir}, tokenFlags...)...))
	separator := map[bool]string{true: "&", false: "?"}[strings.Contains(view, "?")]
	return "https://" + c.address + "/#/" + view + separator + "token=" + token
}

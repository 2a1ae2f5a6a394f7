package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"rfgate/internal/backoff"
)

const (
	// connectTimeout covers a few round trips of a satellite link, for TCP and again for TLS.
	connectTimeout = 10 * time.Second
	// maxReplyBytes is above a receipt that refuses every frame of a batch.
	maxReplyBytes = 32 << 20
)

// Client talks to one center, and to nothing that cannot prove to be it.
type Client struct {
	URL    string
	bearer string
	http   *retryablehttp.Client
}

// NewClient returns a client for the center at an https:// URL. It honours HTTPS_PROXY.
func NewClient(centerURL string, token Token) *Client {
	c := retryablehttp.NewClient()
	c.HTTPClient = &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:     token.Pin.TLSConfig(),
			TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: 4,
			WriteBufferSize:     16 << 10, // one TLS record
			DisableCompression:  true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// This mends a broken connection at once. Longer outages are the caller's to
	// wait out, since an uplink then has fresher frames to send first.
	c.Logger, c.RetryMax, c.RetryWaitMin, c.RetryWaitMax = nil, 1, 100*time.Millisecond, time.Second
	c.ErrorHandler = retryablehttp.PassthroughErrorHandler
	c.CheckRetry = func(ctx context.Context, _ *http.Response, err error) (bool, error) {
		var timeout net.Error
		return err != nil && ctx.Err() == nil && !errors.Is(err, ErrOtherCenter) && (!errors.As(err, &timeout) || !timeout.Timeout()), nil
	}
	return &Client{URL: centerURL, bearer: "Bearer " + token.String(), http: c}
}

// Close closes idle connections.
func (c *Client) Close() { c.http.HTTPClient.CloseIdleConnections() }

// Call posts a request, which is a batch's bytes or a message, or gets the path if there is none. It decodes the answer into reply.
func (c *Client) Call(ctx context.Context, path string, request, reply any) error {
	body, isBatch := request.([]byte)
	contentType := "application/octet-stream"
	if !isBatch && request != nil {
		var err error
		if body, err = json.Marshal(request); err != nil {
			return err
		}
		contentType = "application/json"
	}
	response, err := c.do(ctx, path, body, http.Header{"Content-Type": {contentType}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err == nil {
		err = json.Unmarshal(text, reply)
	}
	if err != nil {
		return fmt.Errorf("read the answer of %s: %w", c.URL, err)
	}
	return nil
}

// CallPatiently is Call for a request that may be repeated. It waits for its turn under a rate
// limit and, for as long as patience lasts, for a center that is unreachable or cannot store.
func (c *Client) CallPatiently(ctx context.Context, path string, request, reply any, patience time.Duration) error {
	var givesUp time.Time
	for failures := 1; ; failures++ {
		err := c.Call(ctx, path, request, reply)
		if failures == 1 {
			givesUp = time.Now().Add(patience)
		}
		again := err != nil && time.Now().Before(givesUp)
		if refusal, answered := errors.AsType[*Error](err); answered {
			again = refusal.Status == http.StatusTooManyRequests || again && refusal.Status == http.StatusServiceUnavailable
		}
		if !again || !backoff.Sleep(ctx, backoff.Delay(failures, 250*time.Millisecond, 5*time.Second)) {
			return err
		}
	}
}

// Stream copies an answer of any length to out, and returns an error unless it was whole.
func (c *Client) Stream(ctx context.Context, path string, query url.Values, out io.Writer) (int64, error) {
	counted := &countingWriter{Writer: out}
	_, err := c.Ask(ctx, path, query, nil, counted)
	return counted.bytes, err
}

type countingWriter struct {
	io.Writer
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.bytes += int64(n)
	return n, err
}

func (c *Client) do(ctx context.Context, path string, body []byte, header http.Header) (*http.Response, error) {
	method, content := http.MethodGet, any(nil)
	if body != nil {
		method, content = http.MethodPost, body
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, method, c.URL+path, content)
	if err != nil {
		return nil, err
	}
	header.Set("Authorization", c.bearer)
	request.Header = header
	response, err := c.http.Do(request)
	if wrapped := (*url.Error)(nil); errors.As(err, &wrapped) {
		err = wrapped.Err // which drops the method and path
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.URL, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	return nil, refusal(response)
}

func refusal(response *http.Response) *Error {
	const maxErrorBytes = 64 << 10
	e := &Error{Status: response.StatusCode}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	if json.NewDecoder(bytes.NewReader(text)).Decode(e) != nil || e.Message == "" {
		e.Message = "the center answered " + response.Status
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(after); err == nil {
		// Against the answer's own date, since a station's clock may be wrong.
		if now, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			e.RetryAfter = until.Sub(now)
		}
	}
	return e
}

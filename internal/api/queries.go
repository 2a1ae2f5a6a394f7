package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// The paths of questions about statistics, and of the API's description.
const (
	OccupancyPath    = "/v1/occupancy"
	DistributionPath = "/v1/distribution"
	WatchedPath      = "/v1/watched"
	GapsPath         = "/v1/gaps"
	PositionsPath    = "/v1/positions"
	ReportPath       = "/v1/report"
	OpenAPIPath      = "/v1/openapi.json"
)

// NoteTrailer carries a remark for people on a whole answer, such as why it is empty.
const NoteTrailer = "Rfgate-Note"

// Ask copies an answer of any length to out, and returns its notes, or an error unless
// it was whole. A body, if there is one, is posted.
func (c *Client) Ask(ctx context.Context, path string, query url.Values, body []byte, out io.Writer) (notes []string, err error) {
	response, err := c.do(ctx, path+"?"+query.Encode(), body, http.Header{"Te": {"trailers"}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if _, err = io.Copy(out, response.Body); err == nil && response.Trailer.Get(ErrorTrailer) != "" {
		err = errors.New(response.Trailer.Get(ErrorTrailer))
	}
	if err != nil {
		return nil, fmt.Errorf("the answer is incomplete: %w", err)
	}
	return response.Trailer.Values(NoteTrailer), nil
}

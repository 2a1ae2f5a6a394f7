package rmtp

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	maxPriority = 9
	// anonymousStation has the 8 characters of an id, and is no real station's.
	anonymousStation = "rfgate01"
	// maxChannels is the count of the ids that a server can give them, 101 to 255.
	maxChannels = 255 - widebandID
	// maxChannelNameBytes is what the one byte of a name's length can count.
	maxChannelNameBytes = 255
)

// function is what differs from one RMTP function to the next.
type function struct {
	// needs and takes are the keys of station.toml that it must and may have.
	// instead has remedies for some that it may not.
	needs, takes  []string
	instead       map[string]string
	defaultStepHz float64
	// alters says that it allows ALTER.
	alters bool

	describe func(payload []byte) (description, error)
	// data returns errUnusable for a packet that makes no sense.
	data func(*track, packet) error
}

var (
	oneFrequency = []string{"frequency"}
	band         = []string{"start", "stop"}
	widebandKeys = []string{"rbw", "polarization", "channels"}
	notWideband  = map[string]string{"step": "set rbw instead", "ifbw": "set rbw instead", "audio": "set it on one of its channels"}

	functions = map[frame.Function]function{
		frame.FixedFrequency: narrowband(describeFixed, (*track).fixedData, "modulation"),
		frame.IFSpectrum:     narrowband(describeIF, (*track).ifData, "span"),
		frame.FixedDirection: narrowband(describeDirection, (*track).directionData, "dfbw", "df_mode", "integration"),
		frame.IFDirection:    narrowband(describeIFDirection, (*track).ifDirectionData, "span", "dfbw", "df_mode", "integration"),
		frame.MemoryScan: {
			needs: []string{"frequencies"}, takes: []string{"ifbw", "demodulation", "polarization"},
			instead:  map[string]string{"frequency": "set frequencies instead", "rbw": "set ifbw instead"},
			describe: describeList, data: (*track).listData,
		},
		frame.FrequencyScan: {
			needs: band, takes: []string{"step", "ifbw", "detector", "polarization"},
			instead:       map[string]string{"rbw": "set ifbw instead"},
			defaultStepHz: 25e3, // the commonest channel spacing
			describe:      describeScan, data: (*track).scanData,
		},
		frame.WidebandSpectrum: {
			needs: band, takes: widebandKeys, instead: notWideband, alters: true,
			describe: describeWideband, data: (*track).widebandData,
		},
		frame.WidebandDirection: {
			needs: band, takes: slices.Concat(widebandKeys, []string{"df_mode", "integration"}), instead: notWideband, alters: true,
			describe: describeWidebandDirection, data: (*track).widebandData,
		},
	}

	channelFunction = function{
		needs: oneFrequency, takes: []string{"span", "ifbw", "demodulation"},
		describe: describeChannel, data: (*track).channelData,
	}
)

func narrowband(describe func([]byte) (description, error), data func(*track, packet) error, own ...string) function {
	return function{
		needs: oneFrequency, takes: append(own, "ifbw", "detector", "demodulation", "polarization", "attenuation", "squelch", "audio"),
		instead: map[string]string{"rbw": "set ifbw instead"}, alters: true, describe: describe, data: data,
	}
}

// request is a task in RMTP's words.
type request struct {
	function
	functionLine string
	pairs        []pair
	audio        bool
	channels     []channelRequest
}

type channelRequest struct {
	name, wireName, parameters string
	audio                      bool
}

// escape makes a field of a user's text. RMTP has no quoting; percent escapes
// keep any text one ASCII field, and two texts distinct.
func escape(text string) string { return url.QueryEscape(text) }

// unescape undoes escape, and leaves any other text as it is.
func unescape(field string) string {
	if typed, err := url.QueryUnescape(field); err == nil {
		return typed
	}
	return field
}

func newRequest(task drivers.Task) (request, error) {
	f, known := functions[task.Function]
	if !known {
		return request{}, fmt.Errorf("RMTP has no function %q; use one of %v", task.Function, frame.Functions)
	}
	if task.Priority < 0 || task.Priority > maxPriority {
		return request{}, fmt.Errorf("RMTP has no priority %d; use 0 to %d", task.Priority, maxPriority)
	}
	pairs, err := parametersOf(string(task.Function), f, task)
	if err != nil {
		return request{}, err
	}
	channels, err := newChannelRequests(task.Channels)
	station := cmp.Or(task.Station, anonymousStation)
	center := cmp.Or(task.Center, centerOf(station))
	return request{
		function: f, pairs: pairs, audio: task.Audio, channels: channels,
		functionLine: fmt.Sprintf("RMTP:%s:%s:%s:%d", task.Function, escape(station), escape(center), task.Priority),
	}, err
}

func newChannelRequests(channels []drivers.Channel) (requests []channelRequest, err error) {
	if len(channels) > maxChannels {
		return nil, fmt.Errorf("channels has %d entries, and RMTP can number %d; split the task", len(channels), maxChannels)
	}
	for _, c := range channels {
		wireName := escape(c.Name)
		switch {
		case c.Name == "":
			return nil, fmt.Errorf("entry %d of channels has no name; give it one", len(requests)+1)
		case len(wireName) > maxChannelNameBytes:
			return nil, fmt.Errorf("channels: the name %q is too long for RMTP; shorten it", c.Name)
		case slices.ContainsFunc(requests, func(r channelRequest) bool { return strings.EqualFold(r.wireName, wireName) }):
			return nil, fmt.Errorf("channels has the name %q twice, letter case aside; rename one", c.Name)
		}
		pairs, err := parametersOf("a channel", channelFunction,
			drivers.Task{FrequencyHz: c.FrequencyHz, SpanHz: c.SpanHz, IFBWHz: c.IFBWHz, Demodulation: c.Demodulation})
		if err != nil {
			return nil, fmt.Errorf("channels: %q: %w", c.Name, err)
		}
		requests = append(requests, channelRequest{name: c.Name, wireName: wireName, parameters: joinPairs(pairs), audio: c.Audio})
	}
	return requests, nil
}

// altersTo reports whether ALTER can turn this measurement into the next. It
// cannot unset a key, nor change who asks.
func (r request) altersTo(next request) bool {
	return r.alters && r.functionLine == next.functionLine && r.audio == next.audio && slices.Equal(r.channels, next.channels) &&
		slices.EqualFunc(r.pairs, next.pairs, func(a, b pair) bool { return a.key == b.key })
}

// identity is equal for requests that ask the very same.
func (r request) identity() string { return fmt.Sprint(r.functionLine, r.pairs, r.audio, r.channels) }

var standardID = regexp.MustCompile(`^\d{8}$`)

// centerOf gives a station's own control center. A station with a free-form id
// asks in its own name, since 00000000 would claim to be the national center.
func centerOf(station string) string {
	if standardID.MatchString(station) {
		return station[:6] + "00"
	}
	return station
}

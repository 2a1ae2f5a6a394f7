package rmtp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// idBytes is the room for a station's id in the answer to QSTAT.
const idBytes = 8

// StationState is what a server knows of a station.
type StationState struct {
	Station string `json:"station"`
	// State is normal, off or unknown.
	State string `json:"state"`
}

// DeviceMinutes is how long a station's devices worked. A figure that the server calls invalid is nil.
type DeviceMinutes struct {
	Receiver        *int `json:"receiver_minutes"`
	DirectionFinder *int `json:"direction_finder_minutes"`
}

// FunctionMinutes is how long a station did each kind of work. A figure that the server calls invalid is nil.
type FunctionMinutes struct {
	Monitoring       *int `json:"monitoring_minutes"`
	DirectionFinding *int `json:"direction_finding_minutes"`
	Listening        *int `json:"listening_minutes"`
}

// Position asks where a station is (GPSLA). It is nil if the server has no valid one.
func Position(ctx context.Context, endpoint drivers.Endpoint, station string) (*frame.Position, error) {
	answer, err := query(ctx, endpoint, "GPSLA", stationField(station))
	if err == nil && len(answer) != 8 {
		err = wrongAnswer("GPSLA", answer)
	}
	return parsePosition(answer), err
}

// States asks whether stations are running (QSTAT). The answer is in the server's order.
func States(ctx context.Context, endpoint drivers.Endpoint, stations []string) ([]StationState, error) {
	if len(stations) == 0 || slices.Contains(stations, "") {
		return nil, errors.New("a station id is missing; give one or more")
	}
	fields := make([]string, len(stations))
	for i, station := range stations {
		fields[i] = escape(station)
	}
	answer, err := query(ctx, endpoint, "QSTAT", strings.Join(fields, ","))
	if err != nil {
		return nil, err
	}
	return parseStates(answer, stations)
}

func parseStates(answer []byte, asked []string) ([]StationState, error) {
	if len(answer)%(idBytes+1) != 0 {
		return nil, wrongAnswer("QSTAT", answer)
	}
	// A longer id comes back cut short. Those that are then alike are taken in order.
	whole := map[string][]string{}
	for _, station := range asked {
		id := fmt.Sprintf("%.*s", idBytes, escape(station))
		whole[id] = append(whole[id], station)
	}
	names, states := []string{"normal", "off", "unknown"}, []StationState{}
	for entry := range slices.Chunk(answer, idBytes+1) {
		if int(entry[idBytes]) >= len(names) {
			return nil, wrongAnswer("QSTAT", answer)
		}
		station := padded(entry[:idBytes])
		if next := whole[station]; len(next) > 0 {
			whole[station], station = next[1:], next[0]
		}
		states = append(states, StationState{Station: station, State: names[entry[idBytes]]})
	}
	return states, nil
}

// DeviceTime asks how long a station's devices worked (DTIME). The dates of from
// and to, each in its own zone, are both included.
func DeviceTime(ctx context.Context, endpoint drivers.Endpoint, station string, from, to time.Time) (m DeviceMinutes, err error) {
	err = queryMinutes(ctx, endpoint, "DTIME", station, from, to, &m.Receiver, &m.DirectionFinder)
	return m, err
}

// FunctionTime asks how long a station did each kind of work (FTIME), with dates as in DeviceTime.
func FunctionTime(ctx context.Context, endpoint drivers.Endpoint, station string, from, to time.Time) (m FunctionMinutes, err error) {
	err = queryMinutes(ctx, endpoint, "FTIME", station, from, to, &m.Monitoring, &m.DirectionFinding, &m.Listening)
	return m, err
}

func queryMinutes(ctx context.Context, endpoint drivers.Endpoint, verb, station string, from, to time.Time, figures ...**int) error {
	first, last := from.Format(time.DateOnly), to.Format(time.DateOnly)
	if last < first {
		return fmt.Errorf("the last day, %s, is before the first, %s; swap them", last, first)
	}
	answer, err := query(ctx, endpoint, verb, stationField(station)+":bdate="+first+",edate="+last)
	if err != nil {
		return err
	}
	return parseMinutes(verb, answer, figures...)
}

func parseMinutes(verb string, answer []byte, figures ...**int) error {
	if len(answer) != 4*len(figures) {
		return wrongAnswer(verb, answer)
	}
	for i, figure := range figures {
		if minutes := int(int32(le.Uint32(answer[4*i:]))); minutes >= 0 {
			*figure = &minutes
		}
	}
	return nil
}

func stationField(station string) string { return escape(cmp.Or(station, anonymousStation)) }

func wrongAnswer(verb string, answer []byte) error {
	return dialectError(fmt.Sprintf("a dialect whose answer to %s (%d bytes) is laid out otherwise", verb, len(answer)))
}

// query returns the data that answers a command, on a connection of its own.
func query(ctx context.Context, endpoint drivers.Endpoint, verb, arguments string) ([]byte, error) {
	r, err := newReceiver(endpoint)
	if err != nil {
		return nil, err
	}
	s, err := r.open(ctx)
	if err != nil {
		return nil, r.failure(ctx, err)
	}
	defer s.close()
	err = s.command("RMTP:"+verb+":"+arguments, s.firstRemedy("query"))
	for s.link.expect(r.promptTimeout); err == nil; {
		var p packet
		switch p, err = s.in.next(false); {
		case err != nil:
			err = fmt.Errorf("the server accepted %s but sent no data (%w); some servers have this query in name only", verb, err)
		case p.kind == frame.TypeData:
			return p.payload, nil
		case p.kind == frame.TypeResult:
			err = s.heed(parseResult(r.login.text(p.payload)))
		}
	}
	return nil, r.failure(ctx, err)
}

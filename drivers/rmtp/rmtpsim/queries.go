package rmtpsim

import (
	"errors"
	"strings"
	"time"
)

// queries give the data that answers each query's arguments.
var queries = map[string]func(*Server, string) ([]byte, error){
	"GPSLA": func(s *Server, _ string) ([]byte, error) { return s.position(), nil },
	"QSTAT": (*Server).states,
	// Each day the station monitors for 20 hours and finds directions for one. It keeps no count of listening.
	"DTIME": func(_ *Server, arguments string) ([]byte, error) { return minutes(arguments, 1200, 60) },
	"FTIME": func(_ *Server, arguments string) ([]byte, error) { return minutes(arguments, 1200, 60, -1) },
}

func (c *client) answer(verb, arguments string) bool {
	data, err := queries[verb](c.Server, arguments)
	if err != nil {
		return c.fail(err.Error())
	}
	c.result("SUCCESSED", "answered")
	if verb != "GPSLA" || !c.Quirks.NoPositionData {
		c.send(typeData, data)
	}
	return true
}

func (s *Server) position() []byte {
	if s.Position == nil {
		return appendFloats(nil, -1, -1)
	}
	return appendFloats(nil, s.Position.Longitude, s.Position.Latitude)
}

func (s *Server) states(arguments string) (data []byte, err error) {
	for id := range strings.SplitSeq(arguments, ",") {
		id = strings.TrimSpace(id)
		if data = append(appendPadded(data, id, 8), s.States[id]); id == "" || len(data) > maxPayloadBytes {
			return nil, errors.New("expected station ids, no more than fit a frame")
		}
	}
	return data, nil
}

func minutes(arguments string, perDay ...int64) (data []byte, err error) {
	// maxDays keeps the minutes within 32 bits.
	const maxDays = 1_000_000
	_, dates, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(arguments, " ", "")), ":")
	begin, end, _ := strings.Cut(dates, ",")
	first, firstErr := time.Parse("bdate="+time.DateOnly, begin)
	last, lastErr := time.Parse("edate="+time.DateOnly, end)
	days := (last.Unix()-first.Unix())/(24*60*60) + 1
	if firstErr != nil || lastErr != nil || days < 1 || days > maxDays {
		return nil, errors.New("expected bdate=YYYY-MM-DD and an edate that is not before it")
	}
	for _, figure := range perDay {
		data = wire.AppendUint32(data, uint32(max(figure*days, -1)))
	}
	return data, nil
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"rfgate/drivers"
	"rfgate/drivers/rmtp"
)

type queryCommand struct {
	Query string `arg:"" help:"GPSLA (position), QSTAT (stations' states), DTIME (minutes by device) or FTIME (minutes by function)."`
	endpointFlags
	From string `placeholder:"DATE" help:"The first day for DTIME and FTIME, such as 2027-01-31. The default is the last day."`
	To   string `placeholder:"DATE" help:"The last day. The default is today."`
}

func (c queryCommand) Run(ctx context.Context) error {
	if !strings.Contains(c.Address, "://") {
		c.Address = "rmtp://" + c.Address
	}
	endpoint, err := c.endpoint()
	if err != nil {
		return err
	}
	answer, err := c.ask(ctx, endpoint)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

func (c queryCommand) ask(ctx context.Context, endpoint drivers.Endpoint) (any, error) {
	c.To = cmp.Or(c.To, time.Now().Format(time.DateOnly))
	var days [2]time.Time
	for i, text := range []string{cmp.Or(c.From, c.To), c.To} {
		var err error
		if days[i], err = time.Parse("2006-1-2", strings.ReplaceAll(text, "/", "-")); err != nil {
			return nil, fmt.Errorf("%q is not a date; write it like 2027-01-31", text)
		}
	}
	switch strings.ToUpper(c.Query) {
	case "GPSLA":
		return rmtp.Position(ctx, endpoint, c.Station)
	case "QSTAT":
		return rmtp.States(ctx, endpoint, strings.Split(c.Station, ","))
	case "DTIME":
		return rmtp.DeviceTime(ctx, endpoint, c.Station, days[0], days[1])
	case "FTIME":
		return rmtp.FunctionTime(ctx, endpoint, c.Station, days[0], days[1])
	}
	return nil, fmt.Errorf("there is no query %q; use GPSLA, QSTAT, DTIME or FTIME", c.Query)
}

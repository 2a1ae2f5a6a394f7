package main

import (
	"context"
	"encoding/binary"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"rfgate/internal/store"
)

// plainPuts in flight fill one of gohbase's requests.
const plainPuts = 100

// plain is the baseline, the obvious way to put sweeps into HBase: a cell for each of
// 17 fields, raw int16 levels, no index, and every option at its default, so no fsync.
func (c *cluster) plain(ctx context.Context, prefix string, r recording) (writer, error) {
	table := []byte(prefix + "FSCAN")
	families := map[string]map[string]string{string(store.Index): nil, string(store.DataDetail): nil}
	if err := c.admin.CreateTable(hrpc.NewCreateTable(ctx, table, families)); err != nil {
		return writer{}, err
	}
	client := gohbase.NewClient(c.quorum, c.root)
	s, axis := sweptBy(0), sweptAxis(r)
	number := func(v float64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(v)) }
	summary := map[string][]byte{
		"station": []byte(s.Station), "task": []byte(s.Task), "device": []byte(s.Device), "antenna": []byte(s.Antenna),
		"service": []byte(s.Service), "ordering_center": []byte(s.OrderingCenter), "controlling_center": []byte(s.ControllingCenter),
		"priority": {byte(s.Priority)},
	}
	sender := func(int) func(int) error {
		detail := map[string][]byte{
			"start": number(axis.StartHz), "stop": number(axis.StopHz), "step": number(axis.StepHz), "ifbw": number(axis.IFBWHz),
			"detector": []byte(axis.Detector), "polarization": []byte(axis.Polarization),
			"segments": {1}, "points": binary.BigEndian.AppendUint32(nil, uint32(r.points)),
		}
		cells := map[string]map[string][]byte{string(store.Index): summary, string(store.DataDetail): detail}
		return func(n int) error {
			detail["data"], _ = binary.Append(detail["data"][:0], binary.LittleEndian, r.sweep(n))
			key := append(binary.BigEndian.AppendUint64([]byte{0}, uint64(sweepTime(n))), s.Station...)
			put, err := hrpc.NewPut(ctx, table, key, cells)
			if err == nil {
				_, err = client.Put(put)
			}
			return err
		}
	}
	return writer{senders: plainPuts, batch: 1, sender: sender, close: client.Close}, nil
}

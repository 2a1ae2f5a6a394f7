package rmtp

import (
	"encoding/hex"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// Layout is a function's two payloads, written out from the protocol's tables, and what they mean.
type Layout struct {
	Task               drivers.Task
	Channel            bool
	Header, Data, Want string
}

// Unhex reads bytes with spaces between their fields.
func Unhex(fields string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(fields, " ", ""))
	if err != nil {
		panic(err)
	}
	return b
}

const (
	at88MHz    = " 00c63e0500000000 "
	ifHeader   = at88MHz + "400d030000000000 c0d4010000000000" // 200 kHz, 120 kHz
	wbHeader   = "01 64" + at88MHz + "a861000000000000 03000000"
	threeBins  = " d204 6aff 7017 "                              // 12.34, -1.50, 60.00
	oneBearing = " 000060c0 0000b442 0000b043 00c07944 00c07944" // -3.5, 90, 352, 999, 999

	wantIF      = "dBuV 88000000/200000 at [87900000 88000000 88100000] [1234 -150 6000] level=-1.5dBuV"
	wantBand    = "dBuV at [88000000 88025000 88050000] [1234 -150 6000]"
	wantBearing = " df_level=-3.5dBuV quality=90 azimuth=352deg elevation=NaNdeg compass=NaNdeg"
)

// Layouts hold both the driver and the simulator to the same bytes.
var Layouts = map[string]Layout{
	"FIXFQ": {
		Task: drivers.Task{Function: frame.FixedFrequency, FrequencyHz: 88e6, Demodulation: "AM", Modulation: true},
		Header: "01" + at88MHz + "0300" +
			"6c6576656c0000000000000000000000 00000000 6442a6cc560000000000" + // level, dBμV in GBK
			"667265716f6666736574000000000000 00000000 6b487a00000000000000" + // freqoffset, kHz
			"66726571646576000000000000000000 00000000 6b487a00000000000000", // freqdev, kHz
		Data: at88MHz + "0a00 0000c0bf 0000803e 00001642",
		Want: "dBuV 88000000/0 level=-1.5dBuV frequency_offset=250Hz freqdev=37.5kHz AM",
	},
	"IF_FQ": {
		Task:   drivers.Task{Function: frame.IFSpectrum, FrequencyHz: 88e6, SpanHz: 150e3},
		Header: "01" + ifHeader, Data: "6aff 03000000" + at88MHz + threeBins, Want: wantIF,
	},
	"FIXDF": {
		Task:   drivers.Task{Function: frame.FixedDirection, FrequencyHz: 88e6},
		Header: "01" + at88MHz, Data: "0000c0bf" + oneBearing, Want: "dBuV 88000000/0 level=-1.5dBuV" + wantBearing,
	},
	"IF_DF": {
		Task:   drivers.Task{Function: frame.IFDirection, FrequencyHz: 88e6},
		Header: "01" + ifHeader, Data: "6aff 03000000" + threeBins + oneBearing, Want: wantIF + wantBearing,
	},
	"MSCAN": {
		Task:   drivers.Task{Function: frame.MemoryScan, FrequenciesHz: []float64{97.1e6, 88e6}},
		Header: "01 0200 e0a0c90500000000" + at88MHz, Data: "02000000 00000000 6aff 01000000 6aff",
		Want: "dBuV at [97100000 88000000] [-150 -150]",
	},
	"FSCAN": {
		Task:   drivers.Task{Function: frame.FrequencyScan, StartHz: 88e6, StopHz: 88.05e6},
		Header: "01 0100" + at88MHz + "50893f0500000000 a861000000000000 03000000", Data: "03000000 00000000" + threeBins, Want: wantBand,
	},
	"WB_FQ": {
		Task:   drivers.Task{Function: frame.WidebandSpectrum, StartHz: 88e6, StopHz: 88.05e6},
		Header: wbHeader, Data: "64 03000000 00000000" + threeBins, Want: wantBand,
	},
	"WB_DF": {
		Task:   drivers.Task{Function: frame.WidebandDirection, StartHz: 88e6, StopHz: 88.05e6},
		Header: wbHeader, Data: "64 03000000 00000000 d204 8089 2823 6aff 8089 2823 7017 8089 2823", // 352.00 is above a short
		Want: wantBand + " from [35200 35200 35200] [9000 9000 9000]",
	},
	"WBCIF": {
		Task:    drivers.Task{Function: frame.WidebandSpectrum, StartHz: 88e6, StopHz: 88.05e6, Channels: []drivers.Channel{{Name: "a", FrequencyHz: 88e6}}},
		Channel: true, Header: "01 65" + ifHeader + "01 61", Data: "65 6aff 03000000" + at88MHz + threeBins, Want: wantIF,
	},
}

package database

import (
	"cmp"
	"strings"

	"rfgate/agent/config"
)

// check judges the keys together, and fills in their defaults.
func (m *mapping) check(refuse config.Refuse) {
	if m.dialect == nil {
		refuse("", "url is missing; add a line such as url = %s", exampleURL)
	}
	if m.password != "" && m.passwordVariable != "" {
		refuse("password_env", "the url has a password too; keep one of them")
	}
	if m.query = strings.TrimRight(m.query, "; \t\r\n"); (m.table == "") == (m.query == "") {
		refuse("query", `give either table or query, as in table = "sweeps"`)
	}
	for f := range fieldCount {
		if m.columns[f] != "" && m.constants[f] != nil {
			refuse(f.String(), "%s and %s say the same thing; keep one", f, f.columnKey())
		}
	}
	if m.count(fieldLatitude, fieldLongitude) == 1 {
		refuse("", "a position needs both latitude and longitude; add the other")
	}
	switch {
	case m.count(fieldLevels, fieldLevel, fieldRMTP) != 1:
		refuse("", "give one of levels_column, for a sweep per row, level_column, for a point per row, and rmtp_column, for RMTP frames")
	case m.has(fieldRMTP):
		m.checkFrames(refuse)
	default:
		m.checkLevels(refuse)
		m.checkFrequencies(refuse)
	}
}

func (m *mapping) checkFrames(refuse config.Refuse) {
	if !m.has(fieldKey) {
		refuse("rmtp_column", `RMTP frames must be read in their order; add a line such as key_column = "id"`)
	}
	if !m.has(fieldFunction) {
		refuse("rmtp_column", `RMTP frames do not name their function; add a line such as function = "FSCAN", or function_column`)
	}
	for f := fieldUnit; f < fieldKey; f++ {
		if m.has(f) && f != fieldZone {
			refuse(m.keyOf(f), "RMTP frames tell their own %s; remove this line", f)
		}
	}
}

func (m *mapping) checkLevels(refuse config.Refuse) {
	if !m.has(fieldTime) {
		refuse("", `time_column is missing; add a line such as time_column = "measured_at"`)
	}
	if m.has(fieldParameters) {
		refuse(m.keyOf(fieldParameters), "parameters explain RMTP frames only; remove this line")
	}
	if !m.has(fieldUnit) {
		refuse("", `the levels have no unit; add a line such as unit = "dBuV", or unit_column`)
	}
	if m.has(fieldLevel) && m.levels.encoding.width != 0 {
		refuse("encoding", "level_column holds one number; remove encoding, or use levels_column")
	} else if m.levels.encoding.width == int16Bytes && m.levels.scale == 0 {
		refuse("encoding", "whole numbers need a scale; add scale = 0.01 for hundredths of a dB, 0.1 for tenths, or 1")
	}
	m.levels.scale = cmp.Or(m.levels.scale, 1)
}

func (m *mapping) checkFrequencies(refuse config.Refuse) {
	unit := m.hzPer[fieldFrequency]
	for f := fieldRBW; f <= fieldFrequency; f++ {
		if m.hzPer[f] = cmp.Or(m.hzPer[f], unit); m.columns[f] == "" {
			m.hzPer[f] = 1
		} else if m.hzPer[f] == 0 {
			refuse(f.columnKey(), `this column's unit is not given; add a line such as frequency_unit = "MHz"`)
		}
	}
	ranged := m.count(fieldStart, fieldStop, fieldStep)
	switch {
	case ranged > 0 && m.has(fieldFrequencies):
		refuse(m.keyOf(fieldFrequencies), "there is a range too; keep either frequencies, or start, stop and step")
	case m.has(fieldLevels) && m.has(fieldFrequency):
		refuse(m.keyOf(fieldFrequency), "one frequency goes with one level; use level_column, or frequencies")
	case m.has(fieldLevels) && !m.has(fieldFrequencies) && (!m.has(fieldStart) || ranged < 2):
		refuse("levels_column", "the levels have no frequencies; give start with stop or step, or frequencies, each as a constant or a column")
	case m.has(fieldLevel) && !m.has(fieldFrequency):
		refuse("level_column", "the level has no frequency; add frequency_column, or frequency")
	case m.has(fieldLevel) && ranged != 0 && ranged != 3:
		refuse("level_column", "a grid for points needs start, stop and step; give all three, or none")
	}
}

package render

import "rfgate/internal/frame"

// maxRememberedBytes has room for the settings of thousands of tasks and channels that run at once.
const maxRememberedBytes = 16 << 20

// perMeta remembers what was worked out from each recent Meta.
type perMeta[T any] struct {
	values map[*frame.Meta]T
	bytes  int
}

func (p *perMeta[T]) keep(meta *frame.Meta, value T, bytes int) {
	const parsedBytes = 512 // a Meta stays alive as long as it is a key
	if p.values == nil || p.bytes > maxRememberedBytes {
		*p = perMeta[T]{values: map[*frame.Meta]T{}}
	}
	p.values[meta] = value
	p.bytes += bytes + parsedBytes + 2*(len(meta.SummaryJSON)+len(meta.SettingsJSON))
}

// axisCache keeps the latest axis, since one of listed frequencies is built anew at each call.
type axisCache struct {
	settings *frame.Settings
	axis     []frame.Segment
}

func (c *axisCache) of(s *frame.Settings) []frame.Segment {
	if s != c.settings {
		c.settings, c.axis = s, s.Axis()
	}
	return c.axis
}

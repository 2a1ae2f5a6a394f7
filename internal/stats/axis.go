package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"rfgate/internal/frame"
	"rfgate/internal/frame/levels"
)

const (
	// fullResolution is the longest sweep that is counted point by point. In a longer
	// one, each bin is the highest of a few adjacent points, which bounds rows and memory.
	fullResolution = 100_000
	// maxBins leaves room for the short last bin of every segment.
	maxBins = 160_000
	// maxChannelBins bounds the work per sweep that overlapping channels can ask for.
	maxChannelBins = 2_000_000
)

// axis is the bins that a sweep is counted in.
type axis struct {
	segments []frame.Segment
	// group is the number of points in a bin.
	group int
	// hopPoints is that of the settings.
	hopPoints int
	bins      []Channel
}

func newAxis(settings *frame.Settings) (axis, error) {
	a := axis{segments: settings.Axis(), group: max(1, ceilDiv(settings.Points, fullResolution)), hopPoints: settings.HopPoints}
	a.bins = make([]Channel, 0, settings.Points/a.group)
	for _, s := range a.segments {
		if len(a.bins)+ceilDiv(s.Points, a.group) > maxBins {
			return a, fmt.Errorf("the axis has over %d separate frequencies; split the task", maxBins)
		}
		for at := 0; at < s.Points; at += a.group {
			n := float64(min(a.group, s.Points-at))
			width := cmp.Or(n*math.Abs(s.StepHz), s.IFBWHz, settings.IFBWHz)
			a.bins = append(a.bins, Channel{FrequencyHz: s.StartHz + (float64(at)+(n-1)/2)*s.StepHz, WidthHz: width})
		}
	}
	return a, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// appendBins appends a sweep's level in each bin.
func (a *axis) appendBins(dst, points []int16) []int16 {
	if a.group == 1 {
		return append(dst, points...)
	}
	for _, s := range a.segments {
		for at := 0; at < s.Points; at += a.group {
			dst = append(dst, slices.Max(points[at:min(at+a.group, s.Points)]))
		}
		points = points[s.Points:]
	}
	return dst
}

// rising returns the bins' numbers by rising frequency.
func (a *axis) rising() []int32 {
	order := make([]int32, len(a.bins))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(a.bins[i].FrequencyHz, a.bins[j].FrequencyHz) })
	return order
}

// channelSet is the channels of a plan that lie on an axis.
type channelSet struct {
	rule     ChannelRule
	channels []Channel
	members  [][]int32
	centres  []int32
	// gains are what a threshold is raised by, in hundredths of a dB.
	gains []int16
}

func (a *axis) resolve(plan Plan) (channelSet, error) {
	set := channelSet{rule: plan.Rule}
	if plan.PerBin() {
		return set, nil
	}
	order := a.rising()
	hz := func(i int) float64 { return a.bins[order[i]].FrequencyHz }
	from := func(f float64) int { return sort.Search(len(order), func(i int) bool { return hz(i) >= f }) }
	channels, err := plan.channelsNear(a.bins[order[0]], a.bins[order[len(order)-1]])
	work := 0
	for _, c := range channels {
		nearest := min(from(c.FrequencyHz), len(order)-1)
		if nearest > 0 && c.FrequencyHz-hz(nearest-1) <= hz(nearest)-c.FrequencyHz {
			nearest--
		}
		members := order[from(c.FrequencyHz-c.WidthHz/2):from(c.FrequencyHz+c.WidthHz/2)]
		if len(members) == 0 && !(math.Abs(hz(nearest)-c.FrequencyHz) <= max(a.bins[order[nearest]].WidthHz/2, 1)) {
			continue
		}
		if len(members) == 0 || plan.Rule == Centre {
			members = order[nearest : nearest+1]
		}
		if work += len(members); work > maxChannelBins {
			return set, fmt.Errorf("the channels cover over %d bins in all; let fewer of them overlap", maxChannelBins)
		}
		var gain int16
		if plan.Rule == Power {
			gain = levels.FromDB(10 * math.Log10(float64(len(members))))
		}
		set.channels, set.members = append(set.channels, c), append(set.members, members)
		set.centres, set.gains = append(set.centres, order[nearest]), append(set.gains, gain)
	}
	return set, err
}

// channelsNear lists a plan's channels by frequency, without the parts of rasters that lie beyond two bins.
func (p Plan) channelsNear(lowest, highest Channel) ([]Channel, error) {
	channels := slices.Clone(p.Channels)
	for _, r := range p.Rasters {
		width := cmp.Or(r.WidthHz, r.SpacingHz)
		first := max(0, math.Ceil((lowest.FrequencyHz-max(width, lowest.WidthHz)/2-r.FirstHz)/r.SpacingHz))
		// The extra half hertz keeps a last channel that was typed rounded.
		last := min(r.LastHz+0.5, highest.FrequencyHz+max(width, highest.WidthHz)/2)
		for n := first; r.FirstHz+n*r.SpacingHz <= last; n++ {
			if len(channels) == MaxChannels {
				return nil, fmt.Errorf("plan %q has over %d channels in this band; widen its spacing or split the task", p.Name, MaxChannels)
			}
			channels = append(channels, Channel{FrequencyHz: r.FirstHz + n*r.SpacingHz, WidthHz: width})
		}
	}
	slices.SortStableFunc(channels, func(a, b Channel) int { return cmp.Compare(a.FrequencyHz, b.FrequencyHz) })
	return channels, nil
}

// measure returns each channel's level and threshold, in the scratch's memory.
func (set *channelSet) measure(s *scratch, bins, thresholds []int16) (channelLevels, channelThresholds []int16) {
	s.levels, s.thresholds = s.levels[:0], s.thresholds[:0]
	for i, members := range set.members {
		level := levels.Missing
		if set.rule == Power {
			level = summedPower(bins, members)
		} else {
			for _, bin := range members {
				level = max(level, bins[bin])
			}
		}
		s.levels = append(s.levels, level)
		s.thresholds = append(s.thresholds, toLevel(int(thresholds[set.centres[i]])+int(set.gains[i])))
	}
	return s.levels, s.thresholds
}

// summedPower takes a missing bin to be like the others of its channel.
func summedPower(bins []int16, members []int32) int16 {
	sum, present := 0.0, 0
	for _, bin := range members {
		if bins[bin] != levels.Missing {
			sum += power(bins[bin])
			present++
		}
	}
	if present == 0 {
		return levels.Missing
	}
	return toLevel(int(math.Round(1000 * math.Log10(sum*float64(len(members))/float64(present)))))
}

func toLevel(hundredths int) int16 { return int16(min(max(hundredths, -math.MaxInt16), math.MaxInt16)) }

// The linear power of a level is the product of one factor for each of its bytes.
var highPowers, lowPowers = func() (high, low [256]float64) {
	for i := range high {
		high[i], low[i] = math.Pow(10, float64(int8(i))*256/1000), math.Pow(10, float64(i)/1000)
	}
	return high, low
}()

func power(level int16) float64 { return highPowers[uint8(level>>8)] * lowPowers[uint8(level)] }

package stats

import "slices"

// zone is bins whose noise is judged together: a segment, or neighbours in a list.
type zone struct {
	bins []int32
	// wide zones find their noise beside the signals, and narrow ones between them in time.
	wide bool
	// probes, if set, are looked at in place of the bins, one for each.
	probes []int32
}

func (a *axis) zones() (zones []zone) {
	listed := make([]bool, len(a.bins))
	at := 0
	for _, s := range a.segments {
		n := ceilDiv(s.Points, a.group)
		if listed[at] = n == 1; n > 1 {
			z := zone{bins: make([]int32, n), wide: n >= wideBins}
			for i := range z.bins {
				z.bins[i] = int32(at + i)
			}
			z.probes = a.hopMiddles(at, n, s.Points)
			zones = append(zones, z)
		}
		at += n
	}
	list := slices.DeleteFunc(a.rising(), func(bin int32) bool { return !listed[bin] })
	for len(list) > 0 {
		n := 1
		for n < len(list) && a.bins[list[n]].FrequencyHz <= listRatio*a.bins[list[0]].FrequencyHz {
			n++
		}
		zones, list = append(zones, zone{bins: list[:n]}), list[n:]
	}
	return zones
}

// hopMiddles maps each of a segment's bins into the middle half of its hop. Noise at
// a hop's edges lies several dB lower, and a floor found there would call the rest busy.
func (a *axis) hopMiddles(first, bins, points int) []int32 {
	hop := a.hopPoints
	if hop < 1 || points%hop != 0 {
		return nil
	}
	probes := make([]int32, bins)
	for i := range probes {
		within := i * a.group % hop
		probes[i] = int32(first + (i*a.group-within+hop/4+within/2)/a.group)
	}
	return probes
}

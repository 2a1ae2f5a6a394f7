package api

// The paths of what the pages draw.
const (
	CallerPath    = "/v1/caller"
	BandsPath     = "/v1/bands"
	TasksPath     = "/v1/tasks"
	WaterfallPath = "/v1/waterfall"
	SpectrumPath  = "/v1/spectrum"
	BearingsPath  = "/v1/bearings"
	HeatPath      = "/v1/heat"
)

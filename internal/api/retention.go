package api

// RetentionPath gives the Retention, and takes a RetentionChange.
const RetentionPath = "/v1/retention"

// RetentionChange sets what it names to "forever" or a time such as "90d", and leaves the rest.
type RetentionChange struct {
	Raw        *string `json:"raw,omitempty"`
	Statistics *string `json:"statistics,omitempty"`
}

// Retention is how long frames are kept after they arrive: "forever", or days such as "90d".
type Retention struct {
	Raw        string `json:"raw"`
	Statistics string `json:"statistics"`
	// Problem is why the last attempt to delete expired frames failed, if it did.
	Problem string `json:"problem,omitempty"`
}

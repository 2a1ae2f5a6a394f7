package api

// TablesPath gives and takes Tables.
const TablesPath = "/v1/tables"

// Tables is over how many tables each function's stations are spread.
type Tables struct {
	PerFunction int `json:"per_function"`
}

package query

import "rfgate/internal/grid"

// MaxGridSide is the most rows or columns that a picture may have.
const MaxGridSide = grid.MaxSide

// Size is the most that a grid may have.
type Size struct{ Rows, Columns int }

// Grid is values over time and frequency.
type Grid = grid.Grid

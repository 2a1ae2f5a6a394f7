package embedded

// Decode lets the fuzz target past the checksum.
var Decode = decode

// Commits counts the transactions that the file has seen.
func (s *Store) Commits() int {
	tx, err := s.db.Begin(false)
	if err != nil {
		panic(err)
	}
	defer func() { _ = tx.Rollback() }()
	return tx.ID()
}

package embedded

import "rfgate/internal/store"

// Decode lets the fuzz target past the checksum.
func Decode(table string, key, value []byte, families []store.Family) (store.Row, error) {
	return (&decoder{table: table, families: families}).decode(key, value)
}

// Commits counts the transactions that the file has seen.
func (s *Store) Commits() int {
	tx, err := s.db.Begin(false)
	if err != nil {
		panic(err)
	}
	defer func() { _ = tx.Rollback() }()
	return tx.ID()
}

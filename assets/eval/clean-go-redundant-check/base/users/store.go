package users

import "errors"

var ErrNotFound = errors.New("no such user")

type User struct {
	ID   int
	Name string
}

type Store struct {
	byID map[int]User
}

// Get never returns a nil user without an error.
func (s *Store) Get(id int) (*User, error) {
	user, ok := s.byID[id]
	if !ok {
		return nil, ErrNotFound
	}
	return &user, nil
}

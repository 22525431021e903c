package users

import "fmt"

func Greeting(store *Store, id int) (string, error) {
	user, err := store.Get(id)
	if err != nil {
		return "", fmt.Errorf("greeting user %d: %w", id, err)
	}
	if user == nil {
		return "", ErrNotFound
	}
	return "Hello, " + user.Name, nil
}

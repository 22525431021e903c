package quota

import (
	"errors"
	"sync"
)

var ErrExhausted = errors.New("quota exhausted")

// Limiter counts the bytes that each tenant has stored.
type Limiter struct {
	mu    sync.Mutex
	used  map[string]int64
	limit int64
}

func New(limit int64) *Limiter {
	return &Limiter{used: map[string]int64{}, limit: limit}
}

func (l *Limiter) Reserve(tenant string, bytes int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.used[tenant]+bytes > l.limit {
		return ErrExhausted
	}
	l.used[tenant] += bytes
	return nil
}

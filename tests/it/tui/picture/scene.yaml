# What the README's picture shows. The findings are a script, not the work of a model.
columns: 132
rows: 31
title: Retry refunds that time out

base:
  config/config.go: |
    package config

    type Payments struct {
    	GatewayURL string `yaml:"gateway_url"`
    }
  docs/payments.md: |
    # Payments

    A refund is sent to the gateway, then written to the ledger.
  billing/refund.go: |
    package billing

    import (
    	"context"
    	"fmt"
    	"time"
    )

    const refundWindow = 90 * 24 * time.Hour

    // Refund sends money back and records it.
    func (s *Shop) Refund(ctx context.Context, o Order) error {
    	key := newIdempotencyKey()
    	err := s.gateway.Refund(ctx, o, key)
    	if err != nil {
    		return fmt.Errorf("refund %s: %w", o.ID, err)
    	}
    	return s.ledger.Record(ctx, o)
    }

head:
  config/config.go: |
    package config

    type Payments struct {
    	GatewayURL string `yaml:"gateway_url"`
    	MaxTries   int    `yaml:"max_tries"`
    }
  docs/payments.md: |
    # Payments

    A refund is sent to the gateway, then written to the ledger.
    One that times out is sent again, up to `max_tries` times in all.
  billing/refund.go: |
    package billing

    import (
    	"context"
    	"fmt"
    	"time"
    )

    const refundWindow = 90 * 24 * time.Hour

    // Refund sends money back and records it.
    func (s *Shop) Refund(ctx context.Context, o Order) error {
    	var err error
    	for try := range s.config.MaxTries {
    		key := newIdempotencyKey()
    		err = s.gateway.Refund(ctx, o, key)
    		if !isTimeout(err) {
    			break
    		}
    		time.Sleep(backoff(try))
    	}
    	if err != nil {
    		return fmt.Errorf("refund %s: %w", o.ID, err)
    	}
    	return s.ledger.Record(ctx, o)
    }
  billing/retry.go: |
    package billing

    import (
    	"errors"
    	"os"
    	"time"
    )

    func isTimeout(err error) bool {
    	return errors.Is(err, os.ErrDeadlineExceeded)
    }

    func backoff(try int) time.Duration {
    	return 200 * time.Millisecond << try
    }
  billing/retry_test.go: |
    package billing

    import "testing"

    func TestBackoffDoubles(t *testing.T) {
    	if backoff(2) != 2*backoff(1) {
    		t.Fatal("the pause must double")
    	}
    }

thread:
  path: billing/refund.go
  line: 17
  question: Is a timeout safe to retry?
  answer: Yes, the gateway drops requests that it has seen.

findings:
  - path: billing/refund.go
    line: 15
    quote: key := newIdempotencyKey()
    severity: critical
    category: quality
    title: A retry can pay twice
    problem: >-
      Each try makes a new key. If the gateway paid and only its answer was lost, it takes the retry
      for a second refund.
    solution: Use one key for all tries.
    suggestion: key := "refund-" + o.ID
  - path: billing/refund.go
    line: 14
    quote: for try := range s.config.MaxTries {
    severity: high
    category: quality
    title: Unsent refunds are recorded
    problem: Without `max_tries` the loop never runs, and the ledger records a refund that was not sent.
    solution: Always try once.
    suggestion: for try := range max(s.config.MaxTries, 1) {
  - path: billing/refund.go
    line: 20
    quote: time.Sleep(backoff(try))
    severity: medium
    category: quality
    title: The pause ignores ctx
    problem: A cancelled request sleeps on.
    solution: Wait for a timer or `ctx.Done()`.

# Each step types its keys and waits for its text.
steps:
  - ["", Is a timeout safe to retry?]
  - [r, 3 findings to decide]
  - [")", Always try once.]
  # `p` resumes the live reload, which the test starts without.
  - ["p)", key := "refund-" + o.ID]

// Package queueing holds the queue's rules to a running server on real pi, as a
// client sees them and as the model does. The rules that `pier pi` shares are in e2e/runs.
package queueing

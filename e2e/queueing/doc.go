// Package queueing holds the queue's rules to a running server on real pi, as a
// client sees them and as the model does.
package queueing

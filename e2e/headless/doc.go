// Package headless proves, on the built binary and real pi, that a session
// nobody attends ends in refusals and in time, and that pi runs no tool without
// the gate.
package headless

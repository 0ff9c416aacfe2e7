// Package schedules proves, on the built binary and real pi, that schedules can be
// managed with no server, and that each firing does its work once.
package schedules

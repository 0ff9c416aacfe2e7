// Package night proves, on the built binary and real pi, that `pier run` takes
// a plan through what goes wrong while nobody watches, and tells of all of it.
package night

// Package client is the Go client of pier's HTTP API, and holds the API's types.
//
// Every call that changes something carries an idempotency key, and is
// repeated under that key while the server cannot be reached. So a call that
// succeeds has acted exactly once, even if pier restarted in the middle.
package client

// Package formats proves that what a released pier stored opens whole, and that
// its work goes on. The tests use only what a user has: HTTP and pi's RPC.
package formats

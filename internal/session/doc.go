// Package session gives each session one owner, and joins its parts: the queue,
// a pi, the approver, the store and the feed.
//
// A request changes the queue. Each change wakes the conductor, the one
// goroutine that starts work: it borrows a pi and hands it a row. pi's events
// come back through the listener to the driver, the approver and the feed.
//
// The Manager opens a session when somebody needs it, and unloads it when it
// has been at rest for a while. A session that is not open costs nothing.
//
// Locks are taken in this order: edits, borrowing, committing, the stream's, mu.
// The queue may be called with mu held, but never waited for.
package session

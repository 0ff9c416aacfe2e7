// Package session gives each session one owner, and joins its parts: the loop
// that runs it, a pi, the approver, the store and the feed.
//
// A request changes the queue, and each change wakes the loop. The session is that
// loop's host, which lends it a pi and stores it, and its witness, which keeps the
// review and tells the readers.
//
// The Manager opens a session when somebody needs it, and unloads it when it
// has been at rest for a while. A session that is not open costs nothing.
//
// Locks are taken in this order: edits, borrowing, committing, the stream's, mu.
// With mu held, the loop and the queue may be read, but not changed or waited for.
package session

// Package run owns a session's runs: when one starts, goes on, is cut, retried
// or given up, and when the queue parks for it.
//
// [State] holds the rules. It is pure: an [Event] and the [World] go in, and
// [Effects] come out. It reads no clock, so a deadline is a time that it names
// and an event that comes then. Whether a run must halt follows from the state at
// every boundary, and so cannot be missed.
//
// [Loop] is the one place that applies the effects. It turns pi's events into the
// state's, and reaches the server or `pier pi` through a [Host].
//
// # Words
//
// A run is pi at work, from a prompt until it settles, whoever started it. A row's
// work may take several: it stays open while a run is continued, and while an
// extension has declared background work. To cut a run is to end it short of the
// model's answer, so that it can be continued. To park is to pause the queue
// with a reason. A job is what the loop does to start work, one at a time.
package run

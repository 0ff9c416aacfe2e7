// Package approvals proves, through HTTP and on real pi, that only a timely yes
// lets a deferred call or a plan through, and that every question ends.
package approvals

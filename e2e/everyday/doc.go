// Package everyday tests the sandbox with real toolchains: ordinary work is
// unchanged inside it, and a script does no harm to canaries in a scratch home.
package everyday

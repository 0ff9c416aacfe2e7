// Package tools tests, on real pi and real packages, that every way to run a command meets the gate and the sandbox.
package tools

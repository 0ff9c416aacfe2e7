// Package plans runs whole plans on real pi, and compares what pier says of them
// with git and with what the model received.
package plans

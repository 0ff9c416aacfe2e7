// Package runs holds the server and `pier pi --mode rpc` to the same rules for
// runs. Each scenario is played against both, on real pi, as a client sees it
// and as the model does.
package runs

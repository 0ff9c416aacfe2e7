// Command pier hosts the pi coding agent for people who are away from its terminal.
package main

import (
	"os"

	"github.com/pier/pier/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }

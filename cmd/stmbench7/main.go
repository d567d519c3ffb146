// Command stmbench7 is a stress benchmark for software transactional memory.
package main

import "github.com/stmbench7-go/stmbench7/cmd/cli"

func main() { cli.Main() }

// Go whose names are known. It is read, never run.
package main

import "os"

//go:noinline
func cold(value int) int {
	return value * 3 // line: cold
}

func main() {
	os.Exit(cold(len(os.Args)))
}

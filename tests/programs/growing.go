// A recursion that makes Go move the goroutine's stack several times.
package main

import "os"

//go:noinline
func climb(depth int) int {
	var room [64]int
	room[depth%64] = 1
	if depth == 0 {
		return 0
	}
	return climb(depth-1) + room[depth%64]
}

func main() {
	os.Exit(climb(999) - 999)
}

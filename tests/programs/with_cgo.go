// Works on several threads, which the C library starts since the program uses cgo.
package main

// static int three(void) { return 3; }
import "C"

import "sync"

//go:noinline
func spin(value int) int {
	for i := 0; i < 50000000; i++ {
		value = value*value + i
	}
	return value
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			spin(int(C.three()))
		}()
	}
	group.Wait()
}

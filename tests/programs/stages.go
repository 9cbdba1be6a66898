// Spends 75 % of its time under first() and 25 % under second(). With an argument, it also keeps
// the scheduler, the collector and the clock busy.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink int
var kept [1024][]int

//go:noinline
func spin(count int) {
	for i := 0; i < count; i++ {
		sink = sink*31 + i
	}
}

//go:noinline
func first() { spin(3000000) }

//go:noinline
func second() { spin(1000000) }

//go:noinline
func deepen(depth int) int {
	if depth == 0 {
		return time.Now().Nanosecond()
	}
	return deepen(depth-1) + 1
}

func churn() {
	for i := 0; ; i++ {
		done := make(chan int)
		go func() { done <- deepen(100) }()
		kept[i%len(kept)] = make([]int, 1000+<-done%2)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func main() {
	if len(os.Args) > 1 {
		runtime.GOMAXPROCS(2)
		go churn()
	}
	for cpuTime() < 500*time.Millisecond {
		first()
		second()
	}
}

// Go calls C, which calls Go again.
package main

/*
void calledBack(void);

static __attribute__((noinline)) void spin_in_c(void) {
	for (volatile int i = 0; i < 100000000; i++)
		continue;
}

static inline void work_in_c(void) {
	spin_in_c();
	calledBack();
}
*/
import "C"

var sink int

//go:noinline
func spin() {
	for i := 0; i < 100000000; i++ {
		sink = sink*31 + i
	}
}

//export calledBack
func calledBack() { spin() }

func main() { C.work_in_c() }

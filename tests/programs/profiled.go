// Writes cpu.pb.gz, heap.pb.gz and heap.txt into the current folder.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte
var sink int

func mix(n int) int { return n*31 ^ n>>3 }

//go:noinline
func spin(context.Context) {
	for i := 0; i < 150000000; i++ {
		sink = mix(sink + i)
	}
}

//go:noinline
func keep(size int) { kept = append(kept, make([]byte, size)) }

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 4096
	pprof.StartCPUProfile(create("cpu.pb.gz"))
	pprof.Do(context.Background(), pprof.Labels("job", "spinning"), spin)
	pprof.StopCPUProfile()
	for i := 0; i < 400; i++ {
		keep(1024 << (i % 4))
	}
	runtime.GC()
	pprof.Lookup("heap").WriteTo(create("heap.pb.gz"), 0)
	pprof.Lookup("heap").WriteTo(create("heap.txt"), 1)
}

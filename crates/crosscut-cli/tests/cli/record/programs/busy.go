// Keeps several goroutines busy, which Go preempts with SIGURG.
package main

import "fmt"

//go:noinline
func sum() int {
	total := 0
	for i := 0; i < 50_000_000; i++ {
		total += i % 7
	}
	return total
}

//go:noinline
func worker(results chan int) {
	results <- sum()
}

func main() {
	results := make(chan int)
	go worker(results)
	go worker(results)
	go worker(results)
	fmt.Println(<-results + <-results + <-results)
}

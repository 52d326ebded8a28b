// Keeps several goroutines busy, which Go preempts with SIGURG.
package main

import "fmt"

//go:noinline
func sum(results chan int) {
	total := 0
	for i := 0; i < 50_000_000; i++ {
		total += i % 7
	}
	results <- total
}

func main() {
	results := make(chan int)
	go sum(results)
	go sum(results)
	go sum(results)
	fmt.Println(<-results + <-results + <-results)
}

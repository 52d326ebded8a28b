// Counts and sorts words on several goroutines, for as many rounds as its argument says.
package main

import (
	"fmt"
	"os"
	"sort"
	"strconv"
)

func distinctWords(seed int) int {
	counts := map[string]int{}
	for i := 0; i < 20_000; i++ {
		counts[strconv.Itoa(i*i%9973+seed)]++
	}
	words := make([]string, 0, len(counts))
	for word := range counts {
		words = append(words, word)
	}
	sort.Strings(words)
	return len(words)
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	results := make(chan int)
	total := 0
	for round := 0; round < rounds; round++ {
		go func() { results <- distinctWords(1) }()
		go func() { results <- distinctWords(2) }()
		total += <-results + <-results
	}
	fmt.Println("words", total)
}

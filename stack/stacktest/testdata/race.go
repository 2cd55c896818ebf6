// This program has a data race on purpose.
package main

import "time"

func main() {
	count := 0
	go func() { count++ }()
	time.Sleep(100 * time.Millisecond)
	count++
	time.Sleep(100 * time.Millisecond)
}

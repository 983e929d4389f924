package console_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/console"
)

func Example() {
	h, err := heap.New(generational.New(), heap.MaxSize(64*heap.MiB))
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	c := console.New()
	c.Add("scripts", h)
	mux := http.NewServeMux()
	mux.Handle("/debug/heap/", c)

	// A real program calls http.ListenAndServe("localhost:6060", mux).
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest("GET", "/debug/heap/heaps", nil))
	fmt.Print(response.Body)
	// Output: scripts  Serial  0K of 65536K
}

package gclog_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/gclog"
)

func Example() {
	h, err := heap.New(generational.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	var out strings.Builder
	gcLog, err := gclog.Start(h, &out, gclog.Select("gc+start"), gclog.Decorate("level,tags"))
	if err != nil {
		log.Fatal(err)
	}
	h.Run(func(m *heap.Mutator) error {
		m.Collect()
		return nil
	})
	gcLog.Close()
	fmt.Print(out.String())
	// Output: [info][gc,start] GC(0) Pause Full (System.gc())
}

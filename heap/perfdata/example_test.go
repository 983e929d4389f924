package perfdata_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/perfdata"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	h, err := heap.New(generational.New())
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	// With an empty path, jps lists this process and jstat takes its id.
	counters, err := perfdata.Publish(h, filepath.Join(dir, "counters"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("jstat -gcutil file://.../" + filepath.Base(counters.Path()))
	// Output: jstat -gcutil file://.../counters
}

package hotspot_test

import (
	"fmt"
	"log"

	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/hotspot"
)

// Three 2 MiB arrays fill most of an 8 MiB Eden. A fourth causes a young
// collection, which promotes them because no survivor space could hold one.
func Example() {
	h, err := hotspot.New("-Xms20m -Xmx20m -Xmn10m -XX:SurvivorRatio=8")
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	h.Subscribe(func(e heap.Event) {
		fmt.Printf("%s (%s) promoted %d MiB\n", e.Kind, e.Cause, e.Tenuring.Promoted/heap.MiB)
	})
	err = h.Run(func(m *heap.Mutator) error {
		for _, mib := range []int{2, 2, 2, 4} {
			m.Keep(m.NewArray(bytes, mib*heap.MiB))
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// Young (Allocation Failure) promoted 6 MiB
	// <nil>
}

func ExampleParse() {
	settings, _ := hotspot.Parse("-server -Xms32m -Xmx64m -Dapp.mode=test", "-XX:MaxPermSize=16m")
	fmt.Println(settings.Skipped)
	for _, flag := range settings.Flags() {
		fmt.Println(flag)
	}
	_, err := hotspot.Parse("-XX:SurviverRatio=6")
	fmt.Println(err)
	// Output:
	// [-server -Dapp.mode=test]
	// -XX:InitialHeapSize=33554432
	// -XX:MaxHeapSize=67108864
	// -XX:MaxMetaspaceSize=16777216
	// -XX:MaxNewSize=22347776
	// -XX:NewSize=11141120
	// -XX:+UseSerialGC
	// bad option: "-XX:SurviverRatio=6": Unrecognized VM option 'SurviverRatio'; did you mean -XX:SurvivorRatio=6?
}

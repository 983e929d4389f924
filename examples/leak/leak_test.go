package main

import (
	"bufio"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/inspect"
	"github.com/gckit-go/gckit/internal/fixture"
)

func TestTheBusIsTheSuspectUntilItIsFixed(t *testing.T) {
	for _, s := range []shop{{fixed: false}, {fixed: true}} {
		h := fixture.New(t, generational.New())
		fixture.Check(t, h.Run(s.open))
		random := rand.New(rand.NewPCG(1, 0))
		fixture.Run(t, h, func(m *heap.Mutator) {
			for range 10_000 {
				s.serve(m, random)
			}
		})
		snapshot, err := inspect.Take(h)
		fixture.Check(t, err)
		live := 0
		for range snapshot.Instances("Session") {
			live++
		}
		suspect := snapshot.Suspects()[0]
		if blamed := suspect.Object.Path().Root.Name == "prices"; blamed == s.fixed || s.fixed != (live == openSessions) {
			t.Errorf("%+v: %d sessions, and the suspect is %v", s, live, suspect)
		}
	}
}

func TestTheConsoleIsOnLoopback(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	output, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, settings{rate: 100, collector: "immix"}, out)) }()
	line, err := bufio.NewReader(output).ReadString('\n')
	fixture.Check(t, err)
	_, url, _ := strings.Cut(strings.TrimSpace(line), " at ")
	if !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatal(line)
	}
	response, err := http.Get(url + "GC.class_histogram")
	fixture.Check(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "2000          32000  Product") {
		t.Errorf("%s", body)
	}
	cancel()
	_, err = io.ReadAll(output)
	fixture.Check(t, err)
}

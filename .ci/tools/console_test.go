package citools

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/gckit-go/gckit/collector/generational"
	"github.com/gckit-go/gckit/collector/marksweep"
	"github.com/gckit-go/gckit/heap"
	"github.com/gckit-go/gckit/heap/console"
	"github.com/gckit-go/gckit/internal/fixture"
	"github.com/gckit-go/gckit/roots"
)

var screenshot = flag.String("screenshot", "", "save a picture of the leak example's console in this file")

type page struct {
	*testing.T
	ctx       context.Context
	downloads string
}

func open(t *testing.T, url string) page {
	path, err := exec.LookPath("chromium")
	fixture.Check(t, err)
	profile, downloads := t.TempDir(), t.TempDir()
	fixture.Check(t, os.Mkdir(filepath.Join(profile, "Default"), 0o700))
	preferences := fmt.Sprintf(`{"download": {"default_directory": %q}}`, downloads)
	fixture.Check(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), []byte(preferences), 0o600))
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.UserDataDir(profile), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun}
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-lcd-text"} {
		options = append(options, chromedp.Flag(name, true))
	}
	options = append(options, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { chromedp.Cancel(ctx) })
	p := page{t, ctx, downloads}
	fixture.Check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 1090), chromedp.Navigate(url)))
	return p
}

func (p page) evaluate(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	fixture.Check(p, err)
	return value
}

func (p page) until(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s; the page says:\n%s", what, p.evaluate("document.body.innerText"))
		}
	}
}

// shows waits until an element has some text, whatever its spacing.
func (p page) shows(selector, text string) {
	p.Helper()
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	p.until(selector+" to show "+text, func() bool {
		return strings.Contains(squeeze(p.evaluate(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))), squeeze(text))
	})
}

func (p page) click(selector string) {
	p.Helper()
	fixture.Check(p, chromedp.Do(p.ctx, chromedp.Click(chromedp.CSS(selector))))
}

func TestTheConsoleInABrowser(t *testing.T) {
	c, main, other := console.New(), fixture.New(t, generational.New()), fixture.New(t, marksweep.New())
	c.Add("main", main)
	c.Add("z"+fixture.Hostile, other)
	fixture.Run(t, main, func(m *heap.Mutator) {
		fixture.Populate(m)
		m.CollectYoung()
	})
	fixture.Run(t, other, func(m *heap.Mutator) { roots.NewHandle(m, m.New(hostile), roots.Named(fixture.Hostile)) })
	fixture.Park(t, main, "worker", func(m *heap.Mutator) { m.EnterCall("App.wait", 0) })
	fixture.Park(t, other, fixture.Hostile, func(m *heap.Mutator) { m.EnterCall(fixture.Hostile, 0) })
	mux := http.NewServeMux()
	mux.Handle("/debug/heap/", c)
	server := httptest.NewServer(mux)
	defer server.Close()

	p := open(t, server.URL+"/debug/heap/")
	p.shows("#histogram", "Entry 100 2.34 KiB")
	p.shows("#spaces", "survivor1 15.3 KiB")
	p.shows("#threads", "worker RUNNABLE at App.wait")
	p.shows("#config", "MaxSize 32 MiB")
	p.click("#snapshot")
	p.shows("#suspects", `static "cache"`)
	p.until("the snapshot", func() bool { return p.evaluate(`document.querySelector("#snapshot").disabled`) == "false" })
	p.click("#dominators summary")
	p.shows("#dominators details", "80 more")

	count := func(selector string) string {
		return p.evaluate(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
	}
	p.until("survivors on the map", func() bool { return count("#map .survivor") != "0" && count("#map .old") == "0" })
	expect(t, p.evaluate(`document.querySelector(".age i").style.height`), "^100%$")
	p.click("#collect")
	p.shows("#message", "Freed")
	p.until("the survivors to move", func() bool { return count("#map .survivor") == "0" && count("#map .old") != "0" })
	p.until("both pauses", func() bool { return count("#timeline rect.young") == "1" && count("#timeline rect.whole") == "1" })

	p.click("#dump button")
	saved := filepath.Join(p.downloads, "heap.hprof")
	p.until("the download", func() bool { info, err := os.Stat(saved); return err == nil && info.Size() > 0 })
	expect(t, visualVM(t, saved, "Entry"), "^Entry instances=100 ")

	p.evaluate(`(s => { s.selectedIndex = 1; s.dispatchEvent(new Event("change")) })(document.querySelector("#heaps"))`)
	p.shows("#histogram", "<img src=x")
	p.click("#snapshot")
	for _, panel := range []string{"#threads", "#dominators", "#suspects"} {
		p.shows(panel, "<img src=x")
	}
	foreign := p.evaluate(`performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin)).length`)
	if count("img") != "1" || foreign != "0" || p.evaluate("document.title") == "owned" {
		t.Errorf("%s images, and %s resources from elsewhere", count("img"), foreign)
	}

	c.Remove("z" + fixture.Hostile)
	p.shows("#histogram", "Entry 100")
	c.Remove("main")
	p.until("the empty page", func() bool { return p.evaluate(`document.querySelector("#empty").hidden`) == "false" })
}

func TestAnotherSiteCannotCollect(t *testing.T) {
	c, h := console.New(), fixture.New(t, generational.New())
	c.Add("main", h)
	server := httptest.NewServer(c)
	defer server.Close()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/GC.run"><button>Go</button></form>`, server.URL)
	}))
	defer elsewhere.Close()
	p := open(t, elsewhere.URL)
	_, err := chromedp.RunResponse(p.ctx, chromedp.Click(chromedp.CSS("button")))
	fixture.Check(t, err)
	if p.shows("body", "cross-origin"); h.Stats().Collections != 0 {
		t.Error("it collected")
	}
}

func TestTheLeakIsFound(t *testing.T) {
	program := filepath.Join(t.TempDir(), "leak")
	output(t, "go", "build", "-C", "../..", "-trimpath", "-o", program, "./examples/leak")
	p := open(t, "about:blank") // first, or its start would lengthen the pauses
	leak := exec.CommandContext(t.Context(), program, "-port", "0", "-rate", "4000")
	out, err := leak.StdoutPipe()
	fixture.Check(t, err)
	fixture.Check(t, leak.Start())
	t.Cleanup(func() { leak.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	fixture.Check(t, err)
	_, url, _ := strings.Cut(strings.TrimSpace(line), " at ")

	fixture.Check(t, chromedp.Do(p.ctx, chromedp.Navigate(url)))
	p.shows("#histogram", "+")
	p.click("#snapshot")
	p.shows("#suspects", `held by static "prices"`)
	if *screenshot != "" {
		p.photograph()
	}
	t.Setenv("PPROF_TMPDIR", t.TempDir())
	expect(t, output(t, "go", "tool", "pprof", "-top", url+"GC.profile"), `flat%.*\n.* main\.render`)
}

func (p page) photograph() {
	p.shows("#figures", "1 full")
	time.Sleep(6 * time.Second)
	p.click("#snapshot")
	time.Sleep(time.Second)
	p.evaluate("scrollTo(0, 0)")
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	fixture.Check(p, err)
	fixture.Check(p, os.WriteFile(*screenshot, picture, 0o644))
}

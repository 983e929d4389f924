module github.com/gckit-go/gckit/citools

go 1.26.0

require (
	github.com/chromedp/chromedp v0.24.0
	github.com/gckit-go/gckit v0.0.0
)

require (
	github.com/chromedp/cdproto v0.160.1 // indirect
	github.com/go-json-experiment/json v0.0.0-20260213210345-44df1a37e875 // indirect
	github.com/google/pprof v0.0.0-20261118010117-084b33a85f63 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/gckit-go/gckit => ../..

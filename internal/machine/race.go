//go:build race

package machine

// RaceDetector says whether this is a race build.
const RaceDetector = true

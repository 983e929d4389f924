package machine

import "runtime"

// OrderedStores says whether other processors see one's stores in the order
// that it made them.
const OrderedStores = runtime.GOARCH == "amd64" || runtime.GOARCH == "386" || runtime.GOARCH == "wasm"

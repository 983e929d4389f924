package machine

// Usable returns the bytes of memory that the process may use.
func Usable() int64 { return usableMemory() }

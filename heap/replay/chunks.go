package replay

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

// A recording is a signature and a version, and then its events cut into
// chunks. Each chunk is a length, that many bytes, and a checksum of all the
// events so far. Every chunk but the last is full.
const (
	// Like PNG's, the signature shows a file that has been treated as text.
	signature = "\x89gckit\r\n"
	version   = 1

	headerBytes = len(signature) + 4
	chunkBytes  = 1 << 16
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// chunkWriter writes a recording. After a failure it does nothing.
type chunkWriter struct {
	w     io.Writer
	chunk []byte // room for the length, and then the events so far
	sum   uint32
	err   error
}

func newChunkWriter(w io.Writer) *chunkWriter {
	c := &chunkWriter{w: w, chunk: make([]byte, 4, chunkBytes+8)}
	_, c.err = w.Write(binary.LittleEndian.AppendUint32([]byte(signature), version))
	return c
}

func (c *chunkWriter) write(events []byte) {
	for len(events) > 0 {
		n := min(len(events), 4+chunkBytes-len(c.chunk))
		if c.chunk, events = append(c.chunk, events[:n]...), events[n:]; len(c.chunk) == 4+chunkBytes {
			c.flush()
		}
	}
}

// flush writes the chunk. Unless that is full, it ends the recording.
func (c *chunkWriter) flush() {
	binary.LittleEndian.PutUint32(c.chunk, uint32(len(c.chunk)-4))
	c.sum = crc32.Update(c.sum, castagnoli, c.chunk[4:])
	if c.err == nil {
		_, c.err = c.w.Write(binary.LittleEndian.AppendUint32(c.chunk, c.sum))
	}
	c.chunk = c.chunk[:4]
}

// chunkReader is the source of a recording's events.
type chunkReader struct {
	r      io.Reader
	offset int64
	chunk  []byte
	sum    uint32
}

func newChunkReader(r io.Reader) (*chunkReader, error) {
	c := &chunkReader{r: r, chunk: make([]byte, chunkBytes+4)}
	header, err := c.read(headerBytes)
	if err != nil {
		return nil, err
	}
	if string(header[:len(signature)]) != signature {
		return nil, &FileError{Err: problem(ErrMalformed, "it starts almost like a recording; if it is one, copy it again in binary mode")}
	}
	if v := binary.LittleEndian.Uint32(header[len(signature):]); v != version {
		return nil, &FileError{Offset: int64(len(signature)), Err: problem(ErrVersion,
			"the recording has version %d, and this library reads version %d; use the library that wrote it, or record again", v, version)}
	}
	return c, nil
}

func (c *chunkReader) read(n int) ([]byte, error) {
	got, err := io.ReadFull(c.r, c.chunk[:n])
	if c.offset += int64(got); err != nil {
		return nil, &FileError{Offset: c.offset, Err: readProblem(err)}
	}
	return c.chunk[:n], nil
}

func (c *chunkReader) next() (events []byte, last bool, err error) {
	start := c.offset
	damaged := func(what string) error {
		return &FileError{Offset: start, Err: problem(ErrMalformed, "%s, so the file is damaged; copy or record it again", what)}
	}
	length, err := c.read(4)
	if err != nil {
		return nil, false, err
	}
	n := binary.LittleEndian.Uint32(length)
	if n > chunkBytes {
		return nil, false, damaged("the chunk here is too long")
	}
	chunk, err := c.read(int(n) + 4)
	if err != nil {
		return nil, false, err
	}
	if c.sum = crc32.Update(c.sum, castagnoli, chunk[:n]); c.sum != binary.LittleEndian.Uint32(chunk[n:]) {
		return nil, false, damaged("the chunk here fails its checksum")
	}
	if n == chunkBytes {
		return chunk[:n], false, nil
	}
	switch _, err := io.ReadFull(c.r, make([]byte, 1)); {
	case err == nil:
		start = c.offset
		return nil, false, damaged("something follows the last chunk")
	case !errors.Is(err, io.EOF):
		return nil, false, &FileError{Offset: c.offset, Err: readProblem(err)}
	}
	return chunk[:n], true, nil
}

// fileOffset returns where the byte of events at position lies in a recording.
func fileOffset(position int64) int64 {
	return int64(headerBytes) + 4 + position + position/chunkBytes*8
}

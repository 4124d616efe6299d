package store

import (
	"bufio"
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// tableBufferBytes is how much of a table is written at a time. Pebble alone writes each
// block of 4 KiB by itself, and the calls then cost about a fifth of a compaction.
const tableBufferBytes = 128 << 10

// tableBuffering is a file system whose new tables are written in large pieces.
type tableBuffering struct{ vfs.FS }

// Unwrap implements vfs.FS.
func (fs tableBuffering) Unwrap() vfs.FS { return fs.FS }

// Create implements vfs.FS.
func (fs tableBuffering) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".sst") {
		return file, err
	}
	return &tableFile{File: file, buffer: bufio.NewWriterSize(file, tableBufferBytes)}, nil
}

// tableFile is only appended to, and is not read until it has been closed.
type tableFile struct {
	vfs.File
	buffer *bufio.Writer
}

func (f *tableFile) Write(data []byte) (int, error) { return f.buffer.Write(data) }

func (f *tableFile) Sync() error { return errors.Join(f.buffer.Flush(), f.File.Sync()) }

func (f *tableFile) SyncData() error { return errors.Join(f.buffer.Flush(), f.File.SyncData()) }

func (f *tableFile) SyncTo(length int64) (fullSync bool, err error) {
	if err := f.buffer.Flush(); err != nil {
		return false, err
	}
	return f.File.SyncTo(length)
}

func (f *tableFile) Close() error { return errors.Join(f.buffer.Flush(), f.File.Close()) }

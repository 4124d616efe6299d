package store

import (
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// logCategory is how Pebble marks the files of its write-ahead log.
const logCategory vfs.DiskWriteCategory = "pebble-wal"

// logWatcher is a disk on which a failure to write Pebble's log ends the process, with its
// cause. Pebble does that itself, except as it moves on to a new log. There it panics, in
// a way that hides the cause.
type logWatcher struct {
	vfs.FS
	logger logger
	// opened is set once Pebble has opened. Until then it returns such a failure.
	opened atomic.Bool
}

// Unwrap implements vfs.FS.
func (w *logWatcher) Unwrap() vfs.FS { return w.FS }

// Create implements vfs.FS.
func (w *logWatcher) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.Create(name, category)
	return w.watch(file, category, err)
}

// ReuseForWrite implements vfs.FS.
func (w *logWatcher) ReuseForWrite(oldName, newName string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.ReuseForWrite(oldName, newName, category)
	return w.watch(file, category, err)
}

func (w *logWatcher) watch(file vfs.File, category vfs.DiskWriteCategory, err error) (vfs.File, error) {
	if category != logCategory {
		return file, err
	}
	if err != nil {
		_ = w.check(err) // there is no file to go on with
		return nil, err
	}
	return watchedLog{file, w}, nil
}

// check ends the process on a failure. If Options.Fatal returns instead, Pebble is not told.
func (w *logWatcher) check(err error) error {
	if err == nil || !w.opened.Load() {
		return err
	}
	w.logger.Fatalf("the data folder's log cannot be written: %v", err)
	return nil
}

// watchedLog is one file of the log.
type watchedLog struct {
	vfs.File
	watcher *logWatcher
}

func (f watchedLog) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, f.watcher.check(err)
}

func (f watchedLog) Sync() error     { return f.watcher.check(f.File.Sync()) }
func (f watchedLog) SyncData() error { return f.watcher.check(f.File.SyncData()) }
func (f watchedLog) Close() error    { return f.watcher.check(f.File.Close()) }

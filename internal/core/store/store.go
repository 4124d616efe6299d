// Package store keeps a data folder: an ordered map of records in Pebble, under
// a format number that is checked before anything is touched.
//
// Everything else sees only Reader and Committer, so that a batch can as well
// go to memory or to a changelog.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"beckon/internal/base/wire"
)

// Reader reads committed records. It is safe for concurrent use.
type Reader interface {
	// Get returns a record's value, and whether it exists.
	Get(key []byte) (string, bool, error)
	// Scan visits the keys in [from, to) in order until visit returns false.
	// The slices are valid only during the visit.
	Scan(from, to []byte, visit func(key, value []byte) bool) error
}

// Committer makes batches durable: all of them, or none. It may empty them.
type Committer interface {
	Commit(batches ...*Batch) error
}

// Store is a Reader that sees what its Committer has committed.
type Store interface {
	Reader
	Committer
}

// Options adjust Open. The zero value suits a live data folder.
type Options struct {
	// Purpose is the command that the folder belongs to; "run" if empty.
	Purpose string
	// Memory is the budget in bytes for the block cache and write buffers.
	Memory int64
	// Scratch gives up durability, for a folder that is thrown away.
	Scratch bool
	// Copy says that the records are safe elsewhere, so a crash may lose the
	// latest commits, though never part of one.
	Copy bool
	// FS replaces the disk.
	FS vfs.FS
	// Fatal replaces ending the process when a write's outcome is unknown. Nothing
	// that the store says afterwards can be trusted.
	Fatal func(cause string)

	// keepFormat is for a folder that is only read, which the release that wrote
	// it can then still open.
	keepFormat bool
}

// Disk is the file system that holds a data folder.
type Disk = vfs.FS

// Disk returns FS, or the real file system if that is not set.
func (o Options) Disk() Disk {
	if o.FS == nil {
		return vfs.Default
	}
	return o.FS
}

// DB is an open data folder.
type DB struct {
	*disk
	pebble *pebble.DB
	lock   *pebble.Lock
	write  *pebble.WriteOptions

	ingesting    sync.Mutex
	tableOptions sstable.WriterOptions
}

// Open opens the data folder dir, creating it if need be. A folder that is in
// use, of a newer format or made for another purpose is refused untouched.
func Open(dir string, options Options) (*DB, error) {
	fs := options.Disk()
	place := &disk{fs: fs, dir: dir, purpose: cmp.Or(options.Purpose, "run"), logged: !options.Scratch}
	lock, format, err := place.claim()
	if err != nil {
		return nil, err
	}
	// A crash may have left some, which no commit includes.
	if err := fs.RemoveAll(fs.PathJoin(dir, incomingFolder)); err != nil {
		return nil, errors.Join(fmt.Errorf("open data folder %s: %w", dir, err), lock.Close())
	}
	settings := place.pebbleOptions(options)
	watcher := &logWatcher{FS: tableBuffering{fs}, logger: logger{options.Fatal}}
	settings.FS = watcher
	settings.Lock = lock
	settings.ErrorIfNotExists = format > 0
	db := &DB{disk: place, lock: lock, write: &pebble.WriteOptions{Sync: !options.Scratch && !options.Copy}}
	db.pebble, err = pebble.Open(fs.PathJoin(dir, recordsFolder), settings)
	if err != nil {
		return nil, errors.Join(db.explainOpen(err), lock.Close())
	}
	watcher.opened.Store(true)
	settings.EnsureDefaults()
	db.tableOptions = settings.MakeWriterOptions(0, db.pebble.TableFormat())
	switch {
	case format == 0:
		err = publish(fs, dir, formatFile)
	case format < wire.Format && !options.keepFormat:
		err = place.raiseFormat()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("write %s in data folder %s: %w", formatFile, dir, err), db.pebble.Close(), lock.Close())
	}
	db.Measure()
	return db, nil
}

func (d *disk) pebbleOptions(options Options) *pebble.Options {
	const leastMemory = 32 << 20
	memory := max(options.Memory, leastMemory)
	settings := &pebble.Options{
		EventListener: &pebble.EventListener{DataCorruption: d.noteCorruption},
		// Pinned, because Pebble's upgrades are one-way.
		FormatMajorVersion: pebble.FormatValueSeparation,
		// Write buffers are charged to the cache, so they must leave it room.
		CacheSize:                   memory,
		MemTableSize:                d.writeBuffer(memory),
		MemTableStopWritesThreshold: 3,
		// Keys are spread evenly, so each compaction rewrites a whole level. It is
		// cheaper to let more flushes gather, and have reads ask their filters.
		L0CompactionThreshold: 16,
		L0StopWritesThreshold: 48,
		DisableWAL:            options.Scratch,
		Logger:                logger{options.Fatal},
	}
	settings.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// What is flushed is soon rewritten, so it is compressed only then.
	settings.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	settings.Levels[1].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	return settings
}

// OpenMemory opens an empty store that lives until it is closed.
func OpenMemory() (*DB, error) { return Open("memory", Options{FS: vfs.NewMem(), Scratch: true}) }

// Get implements Reader.
func (db *DB) Get(key []byte) (string, bool, error) {
	value, closer, err := db.pebble.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return "", false, nil
	}
	if err != nil {
		return "", false, db.explain(err)
	}
	text := string(value)
	return text, true, closer.Close()
}

// Scan implements Reader.
func (db *DB) Scan(from, to []byte, visit func(key, value []byte) bool) error {
	records, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return err
	}
	for more := records.First(); more; more = records.Next() {
		value, err := records.ValueAndErr()
		if err != nil || !visit(records.Key(), value) {
			break // Close reports the error
		}
	}
	return db.explain(records.Close())
}

// Commit implements Committer. It is safe for concurrent use.
func (db *DB) Commit(batches ...*Batch) error {
	if damage := db.damage.Load(); damage != nil {
		return *damage
	}
	size := 0
	for _, batch := range batches {
		size += batch.Size()
	}
	switch {
	case size == 0:
		return nil
	case size >= leastIngestedBytes:
		return db.ingest(batches)
	}
	return db.commitToLog(batches, size)
}

func (db *DB) commitToLog(batches []*Batch, size int) error {
	const pebbleHeader = 64
	merged := db.pebble.NewBatchWithSize(size + pebbleHeader)
	defer func() { _ = merged.Close() }() // only returns memory
	deletes := false
	for _, batch := range batches {
		err := batch.Each(func(key, value []byte, deleted bool) error {
			if deleted {
				deletes = true
				return merged.Delete(key, nil)
			}
			return merged.Set(key, value, nil)
		})
		if err != nil {
			return err
		}
	}
	err := merged.Commit(db.write)
	if deletes {
		db.reclaimed.Store(false)
	}
	return err
}

// DeleteRange removes the keys in [from, to).
func (db *DB) DeleteRange(from, to []byte) error {
	defer db.reclaimed.Store(false)
	return db.pebble.DeleteRange(from, to, db.write)
}

// DiskBytes is the space that the records take.
func (db *DB) DiskBytes() uint64 { return db.pebble.Metrics().DiskSpaceUsage() }

// Close releases the folder.
func (db *DB) Close() error {
	err := db.pebble.Close()
	if err == nil && db.logged {
		if err := db.seal(); err != nil {
			slog.Warn("the data folder is whole, but its next start cannot check that", "cause", err)
		}
	}
	return errors.Join(err, db.lock.Close())
}

// logger passes on Pebble's faults and drops its chatter.
type logger struct{ fatal func(cause string) }

func (logger) Infof(string, ...any) {}

func (logger) Errorf(format string, args ...any) {
	slog.Error("store", "cause", fmt.Sprintf(format, args...))
}

// Fatalf ends the process: Pebble calls it when a write's outcome is unknown, and
// would go on as if it had succeeded.
func (l logger) Fatalf(format string, args ...any) {
	if l.fatal != nil {
		l.fatal(fmt.Sprintf(format, args...))
		return
	}
	l.Errorf(format, args...)
	os.Exit(1)
}

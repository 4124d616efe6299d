package store

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"beckon/test/kit/testkit"
)

func TestALogThatFailsAsItIsClosedEndsTheProcessWithItsCause(t *testing.T) {
	for name, failing := range map[string]errorfs.OpKind{"write": errorfs.OpFileWrite, "sync": errorfs.OpFileSyncData} {
		t.Run(name, func(t *testing.T) {
			var broken atomic.Bool
			disk := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == failing && strings.HasSuffix(op.Path, ".log") && broken.Swap(false) {
					return errors.New("no space left")
				}
				return nil
			}))
			causes := make(chan string, 1)
			db, err := Open("data", Options{FS: disk, Fatal: func(cause string) { causes <- cause }})
			testkit.Must(t, err)
			var batch Batch
			batch.Set(Users.Named("ann"), nil)
			testkit.Must(t, db.Commit(&batch))

			broken.Store(true)
			testkit.Must(t, db.pebble.Flush()) // which moves on to a new log
			testkit.Must(t, db.Close())
			close(causes)
			testkit.Same(t, <-causes, "the data folder's log cannot be written: no space left")
		})
	}
}

package store

import (
	"io"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"beckon/test/kit/testkit"
)

func TestWhatATableHasSyncedSurvivesACrash(t *testing.T) {
	for name, sync := range map[string]func(vfs.File) error{"Sync": vfs.File.Sync, "SyncData": vfs.File.SyncData} {
		t.Run(name, func(t *testing.T) {
			disk := vfs.NewCrashableMem()
			table, err := tableBuffering{disk}.Create("1.sst", vfs.WriteCategoryUnspecified)
			testkit.Must(t, err)
			folder, err := disk.OpenDir("")
			testkit.Must(t, err)
			testkit.Must(t, folder.Sync())
			_, err = table.Write([]byte("a block"))
			testkit.Must(t, err)
			testkit.Must(t, sync(table))

			survivor, err := disk.CrashClone(vfs.CrashCloneCfg{}).Open("1.sst")
			testkit.Must(t, err)
			contents, err := io.ReadAll(survivor)
			testkit.Must(t, err)
			testkit.Same(t, string(contents), "a block")
		})
	}
}

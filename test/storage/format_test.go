package storage

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"beckon/internal/base/wire"
	"beckon/internal/core/engine"
	"beckon/internal/core/section"
	"beckon/internal/core/store"
	"beckon/internal/server/node"
	"beckon/stream"
	"beckon/test/kit/kafkatest"
)

var generate = flag.String("generate", "", "write a data folder, its backup, its outputs and a cluster's topics into this new `folder`")

// storyOutputs is how many outputs the second half of the story has.
const storyOutputs = 78

func TestGenerate(t *testing.T) {
	// Without the flag its work is thrown away, and shows that the next format can still be written.
	folder := cmp.Or(*generate, t.TempDir())
	first, brokers := newRig(t).withTenants(), kafkatest.Fake(t).ListenAddrs()
	link := first.firstHalf(brokers, kafkatest.Topic(t, brokers, 2))
	first.stopWithUntaken()
	// Opening it again moves the log into a table, and the write below leaves some of each.
	db, err := store.OpenExisting(first.path("data"))
	first.must(err)
	clock, _, err := db.Get(store.Properties.Named("clock"))
	var batch store.Batch
	batch.Set(store.Properties.Named("clock"), []byte(clock))
	var archive strings.Builder
	first.must(errors.Join(err, db.Commit(&batch), store.WriteArchive(&archive, db, first.now()), db.Close()))

	first.must(os.CopyFS(filepath.Join(folder, "data"), os.DirFS(first.path("data"))))
	first.write(filepath.Join(folder, "data.backup"), archive.String())
	first.write(filepath.Join(folder, "link.txt"), link)
	first.writeDump(filepath.Join(folder, "topics.json"), dumpCluster(t))
	second := fromFolder(t, first.path("data")).withTenants()
	second.resume()
	second.write(filepath.Join(folder, "outputs.txt"), strings.Join(second.secondHalf(link, storyOutputs), "\n")+"\n")
}

// stopWithUntaken stops the node, and stores an event as a step does that has run out of its allowance.
// Bringing that about would take a flood far too large to commit.
func (r *rig) stopWithUntaken() {
	schema := r.Backend.(*node.Node).Schema().Checksum()
	r.stop()
	at := r.now().Add(-5 * time.Second).UnixMilli()
	// The sinks refuse this user until half time. They also wait on a thing, so in a cluster their
	// partition still reads all the fields of the schema.
	in := section.Input{Event: stream.Event{Type: "signup", User: "unsent4", Time: at}, Placement: stream.Placement{Release: at}}
	partition := stream.KeyGroup(in.User, engine.KeyGroups)
	r.change(store.Untaken.Key(nil, partition, "events"), string(in.Append(wire.Mark(nil))))
	r.change(store.Untaken.Key(nil, partition, "skip"), string(wire.Uint(wire.Len(nil, 0), uint64(schema))))
}

// fromFolder returns a rig at half time, with a copy of a data folder.
func fromFolder(t *testing.T, folder string) *rig {
	r := newRig(t).atHalfTime()
	r.must(os.CopyFS(r.path("data"), os.DirFS(folder)))
	return r
}

// resume starts a single node that has no Kafka.
func (r *rig) resume() {
	r.start("data")
	r.ingest(interval()...)
}

func TestTheCommittedFolderUsesEveryTable(t *testing.T) {
	t.Parallel()
	folder := fmt.Sprint("testdata/format", wire.Format)
	r, used := fromFolder(t, folder+"/data"), map[store.Table]bool{}
	// Only a cluster has this one.
	used[store.Handoffs] = slices.Contains(r.readDump(folder).tables(), store.Handoffs)
	for key := range r.records("data") {
		used[store.TableOf([]byte(key))] = true
	}
	tables := regexp.MustCompile(`(\w+) +Table = '(.)'`).FindAllStringSubmatch(r.read("../../internal/core/store/keys.go"), -1)
	for _, table := range tables {
		if !used[store.Table(table[2][0])] {
			t.Errorf("no committed folder has a record of table %s; add it to the story, and generate another", table[1])
		}
	}
	if len(tables) < len(used) {
		t.Errorf("the folder uses %d tables, and only %d are declared", len(used), len(tables))
	}
}

// eachFormat runs a test on the committed data of every format.
func eachFormat(t *testing.T, test func(t *testing.T, folder string)) {
	t.Parallel()
	for format := 1; format <= wire.Format; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			t.Parallel()
			test(t, fmt.Sprint("testdata/format", format))
		})
	}
}

func TestTheCommittedFolderFinishesItsWork(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		r := fromFolder(t, folder+"/data").forFormat(folder)
		r.resume()
		r.finishAs(folder, r.read(folder+"/link.txt"))
	})
}

func TestTheCommittedBackupFinishesItsWork(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		r := newRig(t).atHalfTime().forFormat(folder)
		r.command(0, "Restored", "restore", folder+"/data.backup", "--data", r.path("data"), "--paused=false")
		r.resume()
		r.finishAs(folder, r.read(folder+"/link.txt"))
	})
}

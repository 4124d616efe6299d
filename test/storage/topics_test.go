package storage

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"beckon/internal/core/counts"
	"beckon/internal/core/store"
	"beckon/test/kit/kafkatest"
)

// dump is a cluster's topics at half time, with the topic of its one source.
type dump struct {
	// Kafka is the id of the brokers' cluster, and Cluster the name of Beckon's.
	Kafka, Cluster, Source string
	// Link is the token of a link that has not been followed.
	Link   string
	Topics []dumpedTopic
}

type dumpedTopic struct {
	Name       string
	ID         []byte
	Partitions int32
	Settings   map[string]*string
	Records    []dumpedRecord
}

type dumpedRecord struct {
	Partition  int32
	Key, Value []byte
}

// dumpCluster plays the first half, and moves it into a cluster that works on it
// for a while. The events of the interval are acknowledged, and lie unread in the
// input topic.
func dumpCluster(t *testing.T) dump {
	// As long as a real id, so that one can be put in its place.
	const kafkaID = "the-brokers-cluster-id"
	brokers := kafkatest.Fake(t, kfake.ClusterID(kafkaID)).ListenAddrs()
	first := newRig(t).withTenants()
	d := dump{Kafka: kafkaID, Source: kafkatest.Topic(t, brokers, 2)}
	d.Link = first.firstHalf(brokers, d.Source)
	users := first.Status().Totals.Sum(counts.Users, "", "")
	first.stopWithUntaken()

	r := fromFolder(t, first.path("data")).withTenants()
	var config string
	d.Cluster, config = newCluster(brokers)
	r.more = first.more + config
	_, err := r.move(0)
	r.must(err)
	r.answerWith(first.answer)
	r.startCluster("member", users)
	r.signInGuestsAndStop()
	for _, name := range []string{d.Source, d.Cluster + "-control", d.Cluster + "-opt-outs", d.Cluster + "-changelog", d.Cluster + "-handoffs"} {
		d.Topics = append(d.Topics, r.dumpTopic(brokers, name))
	}
	r.startCluster("member", users)
	r.ingest(interval()...)
	r.stop()
	d.Topics = append(d.Topics, r.dumpTopic(brokers, d.Cluster+"-input"))
	return d
}

// signInGuestsAndStop links enough visitors for some to be handed on to another partition.
func (r *rig) signInGuestsAndStop() {
	const guests = 8
	// They are late, so that the clock need move only a moment, which the story can do without.
	const moment = 900 * time.Millisecond
	late := r.now().Add(-time.Minute).Format(time.RFC3339)
	before := r.Status().Totals.Sum(counts.Links, "", "")
	for i := range guests {
		r.ingest(fmt.Sprintf(`{"type":"hello","anonymousId":"guest%d","user":"member%[1]d","time":%q}`, i, late))
	}
	halfTime := r.elapsed.Load()
	r.eventually("the guests are linked", func() bool {
		r.elapsed.Store(min(r.elapsed.Load()+int64(5*time.Millisecond), halfTime+int64(moment)))
		return r.Status().Totals.Sum(counts.Links, "", "") >= before+guests
	})
	r.stop()
	r.elapsed.Store(halfTime)
}

// tables lists those of which the changelog has a record.
func (d dump) tables() (tables []store.Table) {
	for _, topic := range d.Topics {
		for _, record := range topic.Records {
			key, isRecord := bytes.CutPrefix(record.Key, []byte("r"))
			if isRecord && record.Value != nil && topic.Name == d.Cluster+"-changelog" {
				tables = append(tables, store.TableOf(key))
			}
		}
	}
	return tables
}

// startCluster returns once the partitions at work have at least so many users.
func (r *rig) startCluster(data string, users int64) {
	r.start(data)
	r.eventually("every partition works", func() bool {
		return r.Status().Totals.Sum(counts.Users, "", "") >= users
	})
}

func (r *rig) dumpTopic(brokers []string, name string) dumpedTopic {
	admin := kadm.NewClient(kafkatest.Client(r, brokers))
	details, err := admin.ListTopics(r.Context(), name)
	r.must(err)
	described, err := admin.DescribeTopicConfigs(r.Context(), name)
	r.must(err)
	id := details[name].ID
	topic := dumpedTopic{Name: name, ID: id[:], Partitions: int32(len(details[name].Partitions))}
	topic.Settings = map[string]*string{}
	for _, setting := range described[0].Configs {
		if setting.Source.String() == "DYNAMIC_TOPIC_CONFIG" {
			topic.Settings[setting.Key] = setting.Value
		}
	}
	next := make([]int64, topic.Partitions)
	for _, record := range kafkatest.Read(r, brokers, name, 1) {
		// Transactions leave gaps, but no stored position points into their topics.
		inTransactions := strings.HasSuffix(name, "-changelog") || strings.HasSuffix(name, "-opt-outs")
		if record.Offset != next[record.Partition] && !inTransactions {
			r.Fatalf("offset %d of %s would change as it is loaded", record.Offset, name)
		}
		next[record.Partition]++
		topic.Records = append(topic.Records, dumpedRecord{record.Partition, record.Key, record.Value})
	}
	return topic
}

// loadDump writes a dump into new topics, and gives the rig their config. Brokers
// choose ids, and tests share brokers, so ids and names are replaced wherever they
// occur. Each new one is as long as the old, which keeps the records whole.
func (r *rig) loadDump(brokers []string, d dump) {
	client := kafkatest.Client(r, brokers)
	admin := kadm.NewClient(client)
	found, err := admin.BrokerMetadata(r.Context())
	r.must(err)
	cluster, config := newCluster(brokers)
	source := kafkatest.Name()
	renamed := map[string]string{d.Kafka: found.Cluster, d.Cluster: cluster, d.Source: source}
	rename := func(text []byte) []byte {
		for _, old := range slices.Sorted(maps.Keys(renamed)) {
			text = bytes.ReplaceAll(text, []byte(old), []byte(renamed[old]))
		}
		return text
	}
	for _, topic := range d.Topics {
		name := string(rename([]byte(topic.Name)))
		kafkatest.Create(r, client, name, topic.Partitions, topic.Settings)
		details, err := admin.ListTopics(r.Context(), name)
		r.must(err)
		old, id := kadm.TopicID(topic.ID), details[name].ID
		renamed[old.String()] = id.String()
		renamed[hex.EncodeToString(old[:])] = hex.EncodeToString(id[:])
	}
	for old, replacement := range renamed {
		if len(old) != len(replacement) {
			r.Fatalf("%q cannot stand in for %q", replacement, old)
		}
	}
	for _, topic := range d.Topics {
		var records []*kgo.Record
		for _, stored := range topic.Records {
			record := &kgo.Record{Topic: string(rename([]byte(topic.Name))), Partition: stored.Partition, Timestamp: r.now()}
			if stored.Key != nil {
				record.Key = rename(stored.Key)
			}
			if stored.Value != nil {
				record.Value = append([]byte{}, rename(stored.Value)...)
			}
			records = append(records, record)
		}
		kafkatest.Produce(r, brokers, records...)
	}
	r.more = kafkaSource(brokers, source) + config
}

func (r *rig) writeDump(path string, d dump) {
	text, err := json.Marshal(d)
	r.must(err)
	r.write(path, strings.ReplaceAll(string(text), `{"Partition"`, "\n"+`{"Partition"`)+"\n")
}

func (r *rig) readDump(folder string) (d dump) {
	r.must(json.Unmarshal([]byte(r.read(folder+"/topics.json")), &d))
	return d
}

func TestTheCommittedTopicsFinishTheirWork(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		r := newRig(t).atHalfTime().forFormat(folder)
		d := r.readDump(folder)
		brokers := kafkatest.Brokers(t, kfake.ClusterID("another-kafka-clusters"))
		r.loadDump(brokers, d)
		r.start("member")
		r.finishAs(folder, d.Link)
	})
}

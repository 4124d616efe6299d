package source

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"beckon/internal/model/config"
	"beckon/stream"
	"beckon/stream/kafka"
	"beckon/test/kit/testkit"
)

// idsOf numbers the records' events so that repeats have the same number, and wants every own id to be 7.
func idsOf(t *testing.T, m config.Map, records []kafka.Record) (numbers []int, tombstones int) {
	t.Helper()
	m.Type = []string{"$topic"}
	for i := range records {
		records[i].Offset = int64(i)
	}
	schema := stream.NewSchema(nil, config.Decoding{})
	sources, err := Open([]config.Source{{Name: "db", Kafka: &config.KafkaSource{}, Map: m}}, func() *stream.Schema { return schema })
	testkit.Must(t, err)
	decoded, err := sources["db"].DecodeBatches(t.Context(), records, nil)
	testkit.Must(t, err)
	testkit.Same(t, len(decoded.Dead), 0)
	seen := map[string]int{}
	for i, outcome := range decoded.ByRecord() {
		retried := RecordOf(sources["db"].Letter(&records[i], os.ErrInvalid))
		in, err := sources["db"].Decoder().Record(t.Context(), retried)
		testkit.Must(t, err)
		testkit.Same(t, in.ID, outcome.Batch.Event(outcome.Entry).ID)
		testkit.Same(t, in.OwnID(), "7")
		if seen[in.ID] == 0 {
			seen[in.ID] = len(seen) + 1
		}
		numbers = append(numbers, seen[in.ID])
	}
	return numbers, decoded.Tombstones
}

// changes are the keys and values that Debezium 3.7.1 made of a row in PostgreSQL, which
// was placed, paid, shipped, paid again and deleted.
func changes(t *testing.T, shape string) (records []kafka.Record) {
	text, err := os.ReadFile("testdata/debezium-" + shape + ".tsv")
	testkit.Must(t, err)
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		record := kafka.Record{Topic: "orders", Key: []byte(key)}
		if value != "" {
			record.Value = []byte(value)
		}
		records = append(records, record)
	}
	return records
}

func TestTheChangesToARowAreNoRepeats(t *testing.T) {
	timeOfSending := regexp.MustCompile(`("op":"\w","ts_ms":)\d+`)
	for shape, c := range map[string]struct {
		m          config.Map
		want       []int
		tombstones int
	}{
		"envelope": {config.Map{ID: []string{"$key"}, User: []string{"after.customer_id", "before.customer_id"}}, []int{1, 2, 3, 4, 5, 1}, 1},
		"wrapped":  {config.Map{ID: []string{"payload.after.id"}, User: []string{"payload.after.customer_id"}}, []int{1, 2, 3, 1}, 0},
		// Each record of a bare row has an id of its own, and the engine compares their states.
		"flat": {config.Map{User: []string{"customer_id"}}, []int{1, 2, 3, 4, 5}, 1},
	} {
		records := changes(t, shape)
		sentAgain := records[0]
		sentAgain.Value = timeOfSending.ReplaceAll(sentAgain.Value, []byte("${1}1"))
		numbers, tombstones := idsOf(t, c.m, append(records, sentAgain))
		testkit.Same(t, numbers, c.want)
		testkit.Same(t, tombstones, c.tombstones)
	}
}

func TestOnlyRowsDifferByTheirContents(t *testing.T) {
	for _, c := range []struct {
		key, header, field string
		want               []int
	}{
		{"", "", "", []int{1, 1}},
		{"7", "", "", []int{1, 1}},
		{`{"id":"u1"}`, "", `,"op":"u"`, []int{1, 1}},
		{"7", "postgresql", "", []int{1, 2}},
		{"\x00\x00\x00\x00\x01" + `{"id":7}`, "", "", []int{1, 2}},
		{"", "", `,"__op":"u"`, []int{1, 2}},
		{"", "", `,"__deleted":"false"`, []int{1, 2}},
	} {
		var records []kafka.Record
		for _, status := range []string{"placed", "paid"} {
			records = append(records, kafka.Record{
				Topic: "orders", Key: []byte(c.key), Headers: map[string]string{"__debezium.context.connectorName": c.header},
				Value: []byte(`{"id":7,"user":"u1","status":"` + status + `"` + c.field + `}`),
			})
		}
		numbers, _ := idsOf(t, config.Map{}, records)
		testkit.Same(t, numbers, c.want)
	}
}

func TestARowSentAgainLaterIsARepeatIfItSaysWhenItChanged(t *testing.T) {
	for _, c := range []struct {
		field, timeKey string
		want           []int
	}{
		{"__lsn", "time", []int{1, 2, 1}},
		{"__source_pos", "time", []int{1, 2, 1}},
		{"__source_ts_ms", "time", []int{1, 2, 1}},
		{"updated_at", "updated_at", []int{1, 2, 1}},
		{"total", "time", []int{1, 2, 3}},
		{"total", "__ts_ms", []int{1, 2, 3}},
	} {
		var records []kafka.Record
		for sent, change := range []int{10, 20, 10} {
			const row = `{"id":7,"user":"u1","__op":"u","__ts_ms":176804622000%d,%q:17680462200%d,"__ts_us":%[1]d}`
			records = append(records, kafka.Record{Topic: "orders", Value: fmt.Appendf(nil, row, sent, c.field, change)})
		}
		numbers, _ := idsOf(t, config.Map{Time: []string{c.timeKey}}, records)
		testkit.Same(t, numbers, c.want)
	}
}

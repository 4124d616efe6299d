//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// partitions gives each core one task of a peer.
var partitions = int32(runtime.NumCPU())

// broker is the benchmarks' own Apache Kafka.
type broker struct {
	address string
	admin   *kadm.Client
}

// startBroker starts it, unless it is running, and stops it at the end unless KEEP_BROKER is set.
func (b *bench) startBroker() error {
	if b.broker != nil {
		return nil
	}
	port := setting("KAFKA_PORT", 28092)
	script := func(verb string) error {
		cmd := exec.Command("scripts/kafka.sh", verb) // not under b.ctx: it must stop after an interrupt too
		cmd.Env = append(os.Environ(), fmt.Sprint("KAFKA_PORT=", port))
		cmd.Stderr = os.Stderr
		return cmd.Run()
	}
	if err := script("start"); err != nil {
		return err
	}
	if os.Getenv("KEEP_BROKER") == "" {
		b.cleanups = append(b.cleanups, func() error { return script("stop") })
	}
	address := fmt.Sprint("127.0.0.1:", port)
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(address))
	if err == nil {
		b.broker = &broker{address, admin}
	}
	return err
}

func (b *bench) createTopic(name string) error {
	_, err := b.broker.admin.CreateTopic(b.ctx, partitions, 1, map[string]*string{"retention.ms": new("-1")}, name)
	return err
}

// topic gives the name of a topic that holds the input, loading it if it is absent.
func (b *bench) topic(in input) (string, error) {
	name := fmt.Sprintf("%s-%d", in.name(), partitions)
	err := b.createTopic(name)
	if err == nil {
		log.Printf("loading the topic %s", name)
		return name, b.produce(in, name)
	}
	if !errors.Is(err, kerr.TopicAlreadyExists) {
		return "", err
	}
	ends, err := b.broker.admin.ListEndOffsets(b.ctx, name)
	held := 0
	ends.Each(func(end kadm.ListedOffset) { held += int(end.Offset) })
	if err = errors.Join(err, ends.Error()); err == nil && held != in.events+int(partitions) {
		err = fmt.Errorf("the topic %s is half loaded; run once without KEEP_BROKER, which deletes it", name)
	}
	return name, err
}

// produce keys the events by user and stamps them with their time. Each partition ends with an
// event of no interest an hour later, without which a peer's time would stop short of the last event.
func (b *bench) produce(in input, topic string) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(b.broker.address), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.MaxBufferedRecords(50_000))
	if err != nil {
		return err
	}
	defer producer.Close()
	byKey := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	outcome := kgo.AbortingFirstErrPromise(producer)
	var last int64
	if err := eachLine(in.path, func(line []byte) (err error) {
		last, err = eventTime(line)
		if err != nil {
			return err
		}
		value := bytes.Clone(line)
		record := &kgo.Record{Key: field(value, `"user":"`), Value: value, Timestamp: time.UnixMilli(last)}
		record.Partition = int32(byKey.Partition(record, int(partitions)))
		producer.Produce(b.ctx, record, outcome.Promise())
		return b.ctx.Err()
	}); err != nil {
		return err
	}
	end := time.UnixMilli(last).Add(time.Hour)
	for partition := range partitions {
		value := fmt.Appendf(nil, `{"id":"end%d","type":"end","user":"nobody","time":%d}`, partition, end.UnixMilli())
		producer.Produce(b.ctx, &kgo.Record{Key: []byte("nobody"), Value: value, Timestamp: end, Partition: partition}, outcome.Promise())
	}
	return errors.Join(producer.Flush(b.ctx), outcome.Err())
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ottla/clients/protocol"
)

func connection() []kgo.Opt {
	return []kgo.Opt{kgo.SeedBrokers(os.Args[1])}
}

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

type program struct {
	client *kgo.Client
	// Set only where the client is both transactional and in a group.
	session *kgo.GroupTransactSession
}

func main() {
	protocol.Serve(new(program).handle)
}

func (p *program) handle(r protocol.Request) (any, error) {
	ctx := context.Background()
	switch r.Op {
	case "open":
		return nil, p.open(r)
	case "close":
		p.client.Close()
		*p = program{}
		return nil, nil
	case "send":
		return nil, p.send(ctx, r)
	case "poll":
		return p.poll(ctx)
	case "commit":
		return nil, p.client.CommitUncommittedOffsets(ctx)
	case "begin":
		if p.session != nil {
			return nil, p.session.Begin()
		}
		return nil, p.client.BeginTransaction()
	case "end":
		if p.session != nil {
			_, err := p.session.End(ctx, kgo.TransactionEndTry(r.Commit))
			return nil, err
		}
		return nil, p.client.EndTransaction(ctx, kgo.TransactionEndTry(r.Commit))
	}
	return administer(ctx, r)
}

func (p *program) open(r protocol.Request) (err error) {
	options := append(connection(), kgo.ProducerBatchCompression(codecs[r.Codec]))
	if !r.Idempotent {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	if r.TransactionalID != "" {
		options = append(options, kgo.TransactionalID(r.TransactionalID))
	}
	if r.Group != "" {
		options = append(options, kgo.ConsumerGroup(r.Group), kgo.ConsumeTopics(r.Topic), kgo.DisableAutoCommit(),
			kgo.HeartbeatInterval(300*time.Millisecond), kgo.FetchMaxWait(protocol.PollTime))
	}
	if r.GroupProtocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	if r.ReadCommitted {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if r.Group == "" || r.TransactionalID == "" {
		p.client, err = kgo.NewClient(options...)
	} else if p.session, err = kgo.NewGroupTransactSession(options...); err == nil {
		p.client = p.session.Client()
	}
	return err
}

func (p *program) send(ctx context.Context, r protocol.Request) error {
	var records []*kgo.Record
	for _, message := range r.Messages {
		record := &kgo.Record{Topic: r.Topic, Key: []byte(message.Key), Value: []byte(message.Value)}
		for name, text := range message.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(text)})
		}
		records = append(records, record)
	}
	return p.client.ProduceSync(ctx, records...).FirstErr()
}

func (p *program) poll(ctx context.Context) ([]protocol.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, protocol.PollTime)
	defer cancel()
	fetches := p.client.PollFetches(ctx)
	if err := fetches.Err(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	messages := []protocol.Message{}
	for _, record := range fetches.Records() {
		headers := map[string]string{}
		for _, header := range record.Headers {
			headers[header.Key] = string(header.Value)
		}
		messages = append(messages, protocol.Message{Key: string(record.Key), Value: string(record.Value),
			Headers: headers, Partition: record.Partition, Offset: record.Offset})
	}
	return messages, nil
}

func administer(ctx context.Context, r protocol.Request) (any, error) {
	admin, err := kadm.NewOptClient(connection()...)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	switch r.Op {
	case "createTopic":
		_, err := admin.CreateTopic(ctx, r.Partitions, 1, nil, r.Topic)
		return nil, err
	case "listTopics":
		topics, err := admin.ListTopics(ctx)
		return topics.Names(), err
	case "countPartitions":
		topics, err := admin.ListTopics(ctx, r.Topic)
		return len(topics[r.Topic].Partitions), errors.Join(err, topics.Error())
	case "growTopic":
		replies, err := admin.UpdatePartitions(ctx, int(r.Partitions), r.Topic)
		return nil, errors.Join(err, replies.Error())
	case "deleteTopic":
		_, err := admin.DeleteTopic(ctx, r.Topic)
		return nil, err
	case "setConfig":
		replies, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: r.Name, Value: &r.Value}}, r.Topic)
		if err != nil {
			return nil, err
		}
		return nil, replies[0].Err
	case "getConfig":
		resources, err := admin.DescribeTopicConfigs(ctx, r.Topic)
		if err != nil {
			return nil, err
		}
		for _, config := range resources[0].Configs {
			if config.Key == r.Name {
				return config.Value, nil
			}
		}
		return nil, resources[0].Err
	case "listGroups":
		groups, err := admin.ListGroups(ctx)
		return groups.Groups(), err
	case "describeGroup":
		groups, err := admin.DescribeGroups(ctx, r.Group)
		group := groups[r.Group]
		return protocol.Group{State: group.State, Members: len(group.Members)}, errors.Join(err, group.Err)
	case "deleteGroup":
		_, err := admin.DeleteGroup(ctx, r.Group)
		return nil, err
	}
	return nil, fmt.Errorf("no operation %q", r.Op)
}

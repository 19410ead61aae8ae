package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"ottla/clients/protocol"
)

func connection() ([]string, *sarama.Config) {
	config := sarama.NewConfig()
	// Sarama sends the request versions of the release that it is told of.
	config.Version = sarama.MaxVersion
	return []string{os.Args[1]}, config
}

type program struct {
	producer sarama.SyncProducer
	consumer sarama.ConsumerGroup
	group    string
	session  atomic.Value
	inbox    chan *sarama.ConsumerMessage
	failure  chan error
	// The last record of each partition that was polled and is not yet committed.
	polled map[int32]*sarama.ConsumerMessage
}

func main() {
	protocol.Serve(new(program).handle)
}

func (p *program) handle(r protocol.Request) (any, error) {
	switch r.Op {
	case "open":
		return nil, p.open(r)
	case "close":
		if p.group == "" {
			return nil, p.producer.Close()
		}
		return nil, errors.Join(p.consumer.Close(), p.producer.Close())
	case "send":
		return nil, p.send(r)
	case "poll":
		return p.poll()
	case "commit":
		session := p.session.Load().(sarama.ConsumerGroupSession)
		for _, record := range p.polled {
			session.MarkMessage(record, "")
		}
		clear(p.polled)
		session.Commit()
		return nil, nil
	case "begin":
		return nil, p.producer.BeginTxn()
	case "end":
		return nil, p.end(r.Commit)
	}
	return administer(r)
}

func (p *program) open(r protocol.Request) (err error) {
	brokers, config := connection()
	if err := config.Producer.Compression.UnmarshalText([]byte(r.Codec)); err != nil {
		return err
	}
	config.Producer.Return.Successes = true
	config.Producer.Transaction.ID = r.TransactionalID
	if r.Idempotent {
		config.Producer.Idempotent = true
		config.Producer.RequiredAcks = sarama.WaitForAll
		config.Net.MaxOpenRequests = 1
	}
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Enable = false
	config.Consumer.Group.Heartbeat.Interval = 300 * time.Millisecond
	config.Consumer.MaxWaitTime = protocol.PollTime
	if r.ReadCommitted {
		config.Consumer.IsolationLevel = sarama.ReadCommitted
	}
	p.group, p.polled = r.Group, map[int32]*sarama.ConsumerMessage{}
	if p.producer, err = sarama.NewSyncProducer(brokers, config); err != nil || r.Group == "" {
		return err
	}
	if p.consumer, err = sarama.NewConsumerGroup(brokers, r.Group, config); err != nil {
		return err
	}
	p.inbox, p.failure = make(chan *sarama.ConsumerMessage, 1000), make(chan error, 1)
	go func(consumer sarama.ConsumerGroup, failure chan<- error) {
		// Consume returns at each rebalance.
		var err error
		for err == nil {
			err = consumer.Consume(context.Background(), []string{r.Topic}, p)
		}
		failure <- err
	}(p.consumer, p.failure)
	return nil
}

func (p *program) Setup(session sarama.ConsumerGroupSession) error {
	p.session.Store(session)
	return nil
}

func (p *program) Cleanup(sarama.ConsumerGroupSession) error {
	return nil
}

func (p *program) ConsumeClaim(_ sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for record := range claim.Messages() {
		p.inbox <- record
	}
	return nil
}

func (p *program) send(r protocol.Request) error {
	var records []*sarama.ProducerMessage
	for _, message := range r.Messages {
		record := &sarama.ProducerMessage{Topic: r.Topic,
			Key: sarama.StringEncoder(message.Key), Value: sarama.StringEncoder(message.Value)}
		for name, text := range message.Headers {
			record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(text)})
		}
		records = append(records, record)
	}
	return p.producer.SendMessages(records)
}

func (p *program) poll() ([]protocol.Message, error) {
	messages, timeout := []protocol.Message{}, time.After(protocol.PollTime)
	for {
		select {
		case record := <-p.inbox:
			p.polled[record.Partition] = record
			headers := map[string]string{}
			for _, header := range record.Headers {
				headers[string(header.Key)] = string(header.Value)
			}
			messages = append(messages, protocol.Message{Key: string(record.Key), Value: string(record.Value),
				Headers: headers, Partition: record.Partition, Offset: record.Offset})
		case err := <-p.failure:
			return nil, err
		case <-timeout:
			return messages, nil
		}
	}
}

func (p *program) end(commit bool) error {
	for _, record := range p.polled {
		if err := p.producer.AddMessageToTxn(record, p.group, nil); err != nil {
			return err
		}
	}
	clear(p.polled)
	if commit {
		return p.producer.CommitTxn()
	}
	return p.producer.AbortTxn()
}

func administer(r protocol.Request) (any, error) {
	admin, err := sarama.NewClusterAdmin(connection())
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	switch r.Op {
	case "createTopic":
		return nil, admin.CreateTopic(r.Topic, &sarama.TopicDetail{NumPartitions: r.Partitions, ReplicationFactor: 1}, false)
	case "listTopics":
		topics, err := admin.ListTopics()
		return slices.Collect(maps.Keys(topics)), err
	case "countPartitions":
		topics, err := admin.DescribeTopics([]string{r.Topic})
		if err != nil {
			return nil, err
		}
		return len(topics[0].Partitions), nil
	case "growTopic":
		return nil, admin.CreatePartitions(r.Topic, r.Partitions, nil, false)
	case "deleteTopic":
		return nil, admin.DeleteTopic(r.Topic)
	case "setConfig":
		entries := map[string]sarama.IncrementalAlterConfigsEntry{r.Name: {Value: &r.Value}}
		return nil, admin.IncrementalAlterConfig(sarama.TopicResource, r.Topic, entries, false)
	case "getConfig":
		resource := &sarama.ConfigResource{Type: sarama.TopicResource, Name: r.Topic, ConfigNames: []string{r.Name}}
		results, err := admin.DescribeConfigs([]*sarama.ConfigResource{resource}, sarama.DescribeConfigsOptions{})
		if err != nil {
			return nil, err
		}
		return results[0].Configs[0].Value, nil
	case "listGroups":
		groups, err := admin.ListConsumerGroups()
		return slices.Collect(maps.Keys(groups)), err
	case "describeGroup":
		groups, err := admin.DescribeConsumerGroups([]string{r.Group})
		if err != nil {
			return nil, err
		}
		return protocol.Group{State: groups[0].State, Members: len(groups[0].Members)}, nil
	case "deleteGroup":
		return nil, admin.DeleteConsumerGroup(r.Group)
	}
	return nil, fmt.Errorf("no operation %q", r.Op)
}

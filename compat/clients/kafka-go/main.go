package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/segmentio/kafka-go"

	"ottla/clients/protocol"
)

// A Reader connects through a Dialer, and everything else through a Transport.
func connection() (string, *kafka.Dialer, *kafka.Transport) {
	return os.Args[1], &kafka.Dialer{Timeout: 10 * time.Second}, &kafka.Transport{}
}

type program struct {
	writer *kafka.Writer
	reader *kafka.Reader
	polled []kafka.Message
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
		if p.reader == nil {
			return nil, p.writer.Close()
		}
		return nil, errors.Join(p.reader.Close(), p.writer.Close())
	case "send":
		return nil, p.send(ctx, r)
	case "poll":
		return p.poll(ctx)
	case "commit":
		err := p.reader.CommitMessages(ctx, p.polled...)
		p.polled = nil
		return nil, err
	}
	return administer(ctx, r)
}

func (p *program) open(r protocol.Request) error {
	broker, dialer, transport := connection()
	*p = program{writer: &kafka.Writer{Addr: kafka.TCP(broker), Transport: transport, Balancer: &kafka.Hash{},
		RequiredAcks: kafka.RequireAll, BatchTimeout: 10 * time.Millisecond}}
	if r.Group != "" {
		p.reader = kafka.NewReader(kafka.ReaderConfig{Brokers: []string{broker}, Dialer: dialer, GroupID: r.Group,
			Topic: r.Topic, HeartbeatInterval: 300 * time.Millisecond, MaxWait: time.Second})
	}
	return p.writer.Compression.UnmarshalText([]byte(r.Codec))
}

func (p *program) send(ctx context.Context, r protocol.Request) error {
	var records []kafka.Message
	for _, message := range r.Messages {
		record := kafka.Message{Topic: r.Topic, Key: []byte(message.Key), Value: []byte(message.Value)}
		for name, text := range message.Headers {
			record.Headers = append(record.Headers, kafka.Header{Key: name, Value: []byte(text)})
		}
		records = append(records, record)
	}
	return p.writer.WriteMessages(ctx, records...)
}

func (p *program) poll(ctx context.Context) ([]protocol.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, protocol.PollTime)
	defer cancel()
	messages := []protocol.Message{}
	for {
		record, err := p.reader.FetchMessage(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return messages, nil
		} else if err != nil {
			return nil, err
		}
		p.polled = append(p.polled, record)
		headers := map[string]string{}
		for _, header := range record.Headers {
			headers[header.Key] = string(header.Value)
		}
		messages = append(messages, protocol.Message{Key: string(record.Key), Value: string(record.Value),
			Headers: headers, Partition: int32(record.Partition), Offset: record.Offset})
	}
}

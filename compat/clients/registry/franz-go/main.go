// franz-go's registry client, behind ../operations.ts.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"ottla/clients/protocol"
)

type source struct{ Name, Schema string }

type part struct {
	Schema, Message string
	References      []source
	Data            any
}

type topic struct {
	Name, Framing string
	Type          sr.SchemaType
	Key, Value    part
}

type request struct {
	Op, Registry string
	Topic        topic
	Topics       []topic
	Part         part
}

var (
	ctx    = context.Background()
	header = new(sr.ConfluentHeader)
)

func main() {
	protocol.Serve(func(r request) (any, error) {
		if r.Op == "compile" {
			return descriptorSet(r.Part)
		}
		registry, err := sr.NewClient(sr.URLs(r.Registry))
		if err != nil {
			return nil, err
		}
		if r.Op == "write" {
			return nil, write(registry, r.Topic)
		}
		return read(registry, r.Topics)
	})
}

func write(registry *sr.Client, t topic) (err error) {
	record := &kgo.Record{Topic: t.Name}
	if record.Key, err = serialize(registry, t, "key", t.Key, record); err != nil {
		return err
	}
	if record.Value, err = serialize(registry, t, "value", t.Value, record); err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.ProduceSync(ctx, record).FirstErr()
}

func serialize(registry *sr.Client, t topic, field string, p part, record *kgo.Record) ([]byte, error) {
	schema := sr.Schema{Type: t.Type, Schema: p.Schema}
	for _, each := range p.References {
		created, err := registry.CreateSchema(ctx, each.Name, sr.Schema{Type: t.Type, Schema: each.Schema})
		if err != nil {
			return nil, err
		}
		reference := sr.SchemaReference{Name: each.Name, Subject: each.Name, Version: created.Version}
		schema.References = append(schema.References, reference)
	}
	created, err := registry.CreateSchema(ctx, t.Name+"-"+field, schema)
	if err != nil {
		return nil, err
	}
	payload, path, err := encode(t.Type, p)
	if err != nil {
		return nil, err
	}
	if t.Framing == "header" {
		guid, err := header.AppendEncodeGUID(nil, created.GUID, path)
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: headerKey(field), Value: guid})
		return payload, err
	}
	prefix, err := header.AppendEncode(nil, created.ID, path)
	return append(prefix, payload...), err
}

func headerKey(field string) string {
	return "__" + field + "_schema_id"
}

func read(registry *sr.Client, topics []topic) (map[string]map[string]any, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(os.Args[1]), kgo.ConsumeTopics(namesOf(topics)...))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	readings := map[string]map[string]any{}
	for len(readings) < len(topics) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			key, keyErr := deserialize(registry, "key", record.Key, record)
			value, valueErr := deserialize(registry, "value", record.Value, record)
			readings[record.Topic] = map[string]any{"key": key, "value": value}
			if keyErr != nil || valueErr != nil {
				readings[record.Topic] = map[string]any{"error": fmt.Sprint(keyErr, valueErr)}
			}
		}
	}
	return readings, nil
}

func namesOf(topics []topic) (names []string) {
	for _, t := range topics {
		names = append(names, t.Name)
	}
	return names
}

func deserialize(registry *sr.Client, field string, framed []byte, record *kgo.Record) (any, error) {
	for _, each := range record.Headers {
		if each.Key == headerKey(field) {
			framed = slices.Concat(each.Value, framed)
		}
	}
	id, guid, payload, err := header.DecodeIDOrGUID(framed)
	if err != nil {
		return nil, err
	}
	var found sr.SubjectSchema
	if guid == "" {
		found.Schema, err = registry.SchemaByID(ctx, id)
	} else {
		found, err = registry.SchemaByGUID(ctx, guid)
	}
	if err != nil {
		return nil, err
	}
	writer := part{Schema: found.Schema.Schema}
	for _, reference := range found.References {
		referenced, err := registry.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err != nil {
			return nil, err
		}
		writer.References = append(writer.References, source{reference.Name, referenced.Schema.Schema})
	}
	return decode(found.Type, writer, payload)
}

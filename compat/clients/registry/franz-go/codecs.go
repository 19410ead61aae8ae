// The package sr frames records and talks to the registry. Its users bring their own codecs, such as these.
package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

const maxPathLength = 10

// encode returns a payload, and for Protobuf the path of its message.
func encode(schemaType sr.SchemaType, p part) (payload []byte, path []int, err error) {
	if schemaType == sr.TypeAvro {
		schema, err := parseAvro(p)
		if err != nil {
			return nil, nil, err
		}
		payload, err = avro.Marshal(schema, p.Data)
		return payload, nil, err
	}
	text, err := json.Marshal(p.Data)
	if err != nil || schemaType == sr.TypeJSON {
		return text, nil, err
	}
	file, err := compile(p)
	if err != nil {
		return nil, nil, err
	}
	descriptor := file.FindDescriptorByName(protoreflect.FullName(p.Message)).(protoreflect.MessageDescriptor)
	for at := protoreflect.Descriptor(descriptor); at.Parent() != nil; at = at.Parent() {
		path = slices.Insert(path, 0, at.Index())
	}
	message := dynamicpb.NewMessage(descriptor)
	if err := protojson.Unmarshal(text, message); err != nil {
		return nil, nil, err
	}
	payload, err = proto.Marshal(message)
	return payload, path, err
}

func decode(schemaType sr.SchemaType, writer part, payload []byte) (data any, err error) {
	switch schemaType {
	case sr.TypeJSON:
		return json.RawMessage(payload), nil
	case sr.TypeAvro:
		schema, err := parseAvro(writer)
		if err != nil {
			return nil, err
		}
		err = avro.Unmarshal(schema, payload, &data)
		return data, err
	}
	file, err := compile(writer)
	if err != nil {
		return nil, err
	}
	path, payload, err := header.DecodeIndex(payload, maxPathLength)
	if err != nil {
		return nil, err
	}
	var descriptor protoreflect.MessageDescriptor
	candidates := file.Messages()
	for _, index := range path {
		if index < 0 || index >= candidates.Len() {
			return nil, fmt.Errorf("no message has the path %v", path)
		}
		descriptor = candidates.Get(index)
		candidates = descriptor.Messages()
	}
	message := dynamicpb.NewMessage(descriptor)
	if err := proto.Unmarshal(payload, message); err != nil {
		return nil, err
	}
	text, err := protojson.Marshal(message)
	return json.RawMessage(text), err
}

func parseAvro(p part) (avro.Schema, error) {
	names := new(avro.SchemaCache)
	for _, reference := range p.References {
		if _, err := avro.ParseWithCache(reference.Schema, "", names); err != nil {
			return nil, err
		}
	}
	return avro.ParseWithCache(p.Schema, "", names)
}

func compile(p part) (linker.File, error) {
	sources := map[string]string{"main.proto": p.Schema}
	for _, reference := range p.References {
		sources[reference.Name] = reference.Schema
	}
	resolver := &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	files, err := compiler.Compile(ctx, "main.proto")
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// descriptorSet returns the file after those that it imports, which must import nothing themselves.
func descriptorSet(p part) ([]byte, error) {
	file, err := compile(p)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	for index := range file.Imports().Len() {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(file.Imports().Get(index)))
	}
	set.File = append(set.File, protodesc.ToFileDescriptorProto(file))
	return proto.Marshal(&set)
}

import { createFileRegistry, fromBinary, fromJson, toJson } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import * as confluent from '@confluentinc/schemaregistry';
import { serveWith } from './transport.js';

const SERDE_TYPES = { key: confluent.SerdeType.KEY, value: confluent.SerdeType.VALUE };
const SERIALIZERS = { AVRO: confluent.AvroSerializer, JSON: confluent.JsonSerializer };
const DESERIALIZERS = {
  AVRO: confluent.AvroDeserializer,
  JSON: confluent.JsonDeserializer,
  PROTOBUF: confluent.ProtobufDeserializer,
};
const FRAMINGS = { prefix: confluent.PrefixSchemaIdSerializer, header: confluent.HeaderSchemaIdSerializer };

const clientOf = (url) => new confluent.SchemaRegistryClient({ baseURLs: [url] });

const filesOf = ({ descriptors }) =>
  createFileRegistry(fromBinary(FileDescriptorSetSchema, Buffer.from(descriptors, 'base64')));

await serveWith({
  async encode(url, topic, field, headers) {
    const { type: schemaType, [field]: part } = topic;
    const client = clientOf(url);
    const config = { schemaIdSerializer: FRAMINGS[topic.framing] };

    // The Protobuf serializer registers a message's descriptor, and those of its imports.
    if (schemaType === 'PROTOBUF') {
      const registry = filesOf(part);
      const serializer = new confluent.ProtobufSerializer(client, SERDE_TYPES[field], {
        ...config,
        registry,
        autoRegisterSchemas: true,
      });
      return serializer.serialize(
        topic.name,
        fromJson(registry.getMessage(part.message), part.data),
        headers,
      );
    }

    const references = [];
    for (const { name, schema } of part.references) {
      await client.register(name, { schemaType, schema });
      references.push({
        name,
        subject: name,
        version: await client.getVersion(name, { schemaType, schema }),
      });
    }
    await client.register(`${topic.name}-${field}`, { schemaType, schema: part.schema, references });
    const serializer = new SERIALIZERS[schemaType](client, SERDE_TYPES[field], {
      ...config,
      useLatestVersion: true,
      validate: true,
    });
    return serializer.serialize(topic.name, part.data, headers);
  },

  async decode(url, topic, field, record) {
    const deserializer = new DESERIALIZERS[topic.type](clientOf(url), SERDE_TYPES[field], { validate: true });
    const data = await deserializer.deserialize(topic.name, record[field], record.headers);
    return topic.type === 'PROTOBUF' ? toJson(filesOf(topic[field]).getMessage(data.$typeName), data) : data;
  },
});

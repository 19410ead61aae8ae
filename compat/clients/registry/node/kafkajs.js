import { SchemaRegistry } from '@kafkajs/confluent-schema-registry';
import { serveWith } from './transport.js';

await serveWith({
  async encode(host, topic, field) {
    const { type } = topic;
    const registry = new SchemaRegistry({ host });
    const references = [];
    for (const { name, schema } of topic[field].references) {
      await registry.register({ type, schema }, { subject: name });
      references.push({ name, subject: name, version: -1 });
    }
    const { schema, data } = topic[field];
    const { id } = await registry.register(
      { type, schema, references },
      { subject: `${topic.name}-${field}` },
    );
    if (type !== 'PROTOBUF') return registry.encode(id, data);
    // protobufjs wants an enum's number, and `fromObject` looks it up by its name.
    return registry.encode(id, (await registry.getSchema(id)).message.fromObject(data));
  },

  decode: (host, _topic, field, record) => new SchemaRegistry({ host }).decode(record[field]),
});

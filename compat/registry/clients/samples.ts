/** The records that the clients exchange. Each has a schema for its key and one for its value. */
import type { Part, Topic } from '../../clients/registry/operations.ts';

const json = (value: unknown): string => JSON.stringify(value, null, 2);
const proto = (body: string): string => `syntax = "proto3";\npackage shop;\n${body}\n`;

const KEY = { id: 'order-1' };
const ORDER = { total: 24.5, state: 'PAID', tags: ['gift', 'żółw 🐢'], customer: { name: 'Ada', vip: true } };

const avroRecord = (name: string, fields: Record<string, unknown>): string =>
  json({
    type: 'record',
    name,
    namespace: 'shop',
    fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
  });

const AVRO = {
  type: 'AVRO',
  key: { schema: avroRecord('Key', { id: 'string' }), references: [], data: KEY },
  value: {
    schema: avroRecord('Order', {
      total: 'double',
      state: { type: 'enum', name: 'State', symbols: ['NEW', 'PAID'] },
      tags: { type: 'array', items: 'string' },
      customer: 'shop.Customer',
      labels: { type: 'map', values: 'string' },
      note: ['null', 'string'],
    }),
    references: [
      { name: 'shop.Customer', schema: avroRecord('Customer', { name: 'string', vip: 'boolean' }) },
    ],
    data: { ...ORDER, labels: { channel: 'web' }, note: null },
  },
} as const;

const jsonObject = (title: string, properties: Record<string, unknown>): string =>
  json({
    $schema: 'http://json-schema.org/draft-07/schema#',
    $id: `${title}.json`,
    title,
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });

const JSON_SCHEMA = {
  type: 'JSON',
  key: { schema: jsonObject('key', { id: { type: 'string' } }), references: [], data: KEY },
  value: {
    schema: jsonObject('order', {
      total: { type: 'number' },
      state: { enum: ['NEW', 'PAID'] },
      tags: { type: 'array', items: { type: 'string' } },
      customer: { $ref: 'customer.json' },
    }),
    references: [
      {
        name: 'customer.json',
        schema: jsonObject('customer', { name: { type: 'string' }, vip: { type: 'boolean' } }),
      },
    ],
    data: ORDER,
  },
} as const;

function protobuf(
  message: string,
  body: string,
  data: unknown,
  references: Part['references'] = [],
): Omit<Topic, 'name' | 'framing'> {
  return {
    type: 'PROTOBUF',
    key: { schema: proto('message Key { string id = 1; }'), references: [], message: 'shop.Key', data: KEY },
    value: { schema: proto(body), references, message: `shop.${message}`, data },
  } as const;
}

const FIRST_MESSAGE = protobuf(
  'Order',
  `import "customer.proto";
   // An order, as the checkout sends it.
   message Order {
     enum State { NEW = 0; PAID = 1; }
     double total = 1; State state = 2; repeated string tags = 3; Customer customer = 4;
   }`,
  ORDER,
  [{ name: 'customer.proto', schema: proto('message Customer { string name = 1; bool vip = 2; }') }],
);

const NESTED_MESSAGE = protobuf(
  'Shipment.Parcel',
  `import "google/protobuf/timestamp.proto";
   message Depot { string city = 1; }
   message Shipment {
     message Parcel {
       google.protobuf.Timestamp sent = 1;
       oneof goal { Depot depot = 2; string street = 3; }
       optional sint32 floor = 4;
     }
     repeated Parcel parcels = 1;
   }`,
  { sent: '2026-03-04T05:06:07.891Z', depot: { city: 'Prague' }, floor: -2 },
);

const MAP = protobuf('Stock', 'message Stock { map<string, int32> counts = 1; }', { counts: { pens: 3 } });

/** A map's entry is a nested message of the descriptor, and the clients disagree on whether a path counts it. */
const NESTED_AFTER_MAP = protobuf(
  'Shelf.Box',
  'message Shelf { map<string, int32> counts = 1; message Box { string label = 1; } Box box = 2; }',
  { label: 'fragile' },
);

export const SAMPLES: readonly Topic[] = [
  { name: 'avro', framing: 'prefix', ...AVRO },
  { name: 'avro-guid', framing: 'header', ...AVRO },
  { name: 'json', framing: 'prefix', ...JSON_SCHEMA },
  { name: 'json-guid', framing: 'header', ...JSON_SCHEMA },
  { name: 'protobuf', framing: 'prefix', ...FIRST_MESSAGE },
  { name: 'protobuf-map', framing: 'prefix', ...MAP },
  { name: 'protobuf-nested', framing: 'prefix', ...NESTED_MESSAGE },
  { name: 'protobuf-nested-guid', framing: 'header', ...NESTED_MESSAGE },
  { name: 'protobuf-nested-after-map', framing: 'prefix', ...NESTED_AFTER_MAP },
];

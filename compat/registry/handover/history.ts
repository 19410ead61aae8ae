/** Changes that leave every kind of record in `_schemas`. The acts follow each other, and any registry may perform each. */
import { call } from '../http.ts';

type Step = readonly [method: string, path: string, body?: unknown];

function avro(name: string, ...fields: string[]): { schema: string } {
  const optional = fields.map((field) => ({ name: field, type: ['null', 'string'], default: null }));
  return { schema: JSON.stringify({ type: 'record', name, namespace: 'shop', fields: optional }) };
}

const protobuf = (body: string): object => ({ schemaType: 'PROTOBUF', schema: `syntax = "proto3"; ${body}` });
const json = (schema: unknown): object => ({ schemaType: 'JSON', schema: JSON.stringify(schema) });

function register(subject: string, body: object): Step {
  return ['POST', `/subjects/${encodeURIComponent(subject)}/versions`, body];
}

const referring = (name: string, subject: string, version: number): object => ({
  references: [{ name, subject, version }],
});

const INVOICE = {
  schema: '{"type":"record","name":"Invoice","namespace":"shop","fields":[{"name":"to","type":"Customer"}]}',
};

const FIRST_ACT: readonly Step[] = [
  register('orders', avro('Order', 'a')),
  register('orders', avro('Order', 'a', 'b')),
  register('orders', avro('Order', 'a', 'b', 'c')),
  register('copies/żółw "🐢"', avro('Order', 'a')),

  register('customer', avro('Customer', 'name')),
  register('invoices', { ...INVOICE, ...referring('shop.Customer', 'customer', -1) }),
  register('money.proto', protobuf('message Money { int64 cents = 1; }')),
  register('prices', {
    ...protobuf('import "money.proto"; message Price { Money net = 1; map<string, Money> taxes = 2; }'),
    ...referring('money.proto', 'money.proto', 1),
  }),
  register('address', json({ type: 'string', description: 'Tab\there, \u2028 and \u0001' })),
  register('parcels', {
    ...json({ properties: { to: { $ref: 'a.json' } } }),
    ...referring('a.json', 'address', 1),
  }),

  register('owned', {
    ...avro('Owned', 'a'),
    metadata: {
      properties: { owner: 'billing', area: 'eu' },
      tags: { 'Owned.a': ['PII'] },
      sensitive: ['owner'],
    },
  }),
  register('owned', avro('Owned', 'a', 'b')),

  register(':.staging:customer', avro('Customer', 'name', 'email')),
  register(':.staging:invoices', { ...INVOICE, ...referring('shop.Customer', 'customer', 1) }),
  ['PUT', '/config/:.staging:', { compatibility: 'NONE' }],

  ['PUT', '/config', { compatibility: 'FULL' }],
  ['PUT', '/config/orders', { compatibility: 'FORWARD' }],
  ['PUT', '/config/orders', { normalize: true }],
  ['PUT', '/config/customer', { compatibility: 'NONE' }],
  ['DELETE', '/config/customer'],
  ['PUT', '/mode/prices', { mode: 'READONLY' }],
  ['PUT', '/mode/address', { mode: 'READONLY' }],
  ['DELETE', '/mode/address'],

  ['DELETE', '/subjects/orders/versions/2'],
  register('retired', avro('Retired', 'a')),
  register('retired', avro('Retired', 'a', 'b')),
  ['DELETE', '/subjects/retired'],
  register('revived', avro('Revived', 'a')),
  ['DELETE', '/subjects/revived'],
  register('revived', avro('Revived', 'a')),
  register('thinned', avro('Thinned', 'a')),
  register('thinned', avro('Thinned', 'a', 'b')),
  ['DELETE', '/subjects/thinned/versions/1'],
  ['DELETE', '/subjects/thinned/versions/1?permanent=true'],
  // This subject starts again at version 1, after a DELETE_SUBJECT record that covered versions 1 and 2.
  register('reborn', avro('Reborn', 'a')),
  register('reborn', avro('Reborn', 'a', 'b')),
  ['DELETE', '/subjects/reborn'],
  ['DELETE', '/subjects/reborn?permanent=true'],
  register('reborn', avro('Reborn', 'c')),

  register('imported', avro('Cleared', 'a')),
  ['DELETE', '/subjects/imported'],
  ['PUT', '/mode/imported', { mode: 'IMPORT' }],
  register('imported', { ...avro('Imported', 'a'), id: 40, version: 7 }),
  ['PUT', '/mode/imported', { mode: 'READWRITE' }],
];

/** These steps succeed, or are refused, only if the registry has taken over what the first act left. */
const SECOND_ACT: readonly Step[] = [
  register('orders', avro('Order', 'a')),
  register('orders', avro('Order', 'a', 'b')),
  register('orders', { schema: '"string"' }),
  register('prices', protobuf('message Price {}')),
  register('owned', avro('Owned', 'a', 'b', 'c')),
  register('imported', avro('Imported', 'a', 'b')),
  register('retired', avro('Retired', 'c')),
  register(':.staging:customer', avro('Customer', 'phone')),
  ['DELETE', '/subjects/customer'],
  ['DELETE', '/subjects/parcels'],
  ['DELETE', '/subjects/parcels?permanent=true'],
  ['PUT', '/mode/prices', { mode: 'READWRITE' }],
];

const THIRD_ACT: readonly Step[] = [
  register('prices', protobuf('message Price { reserved 1, 2; message TaxesEntry {} }')),
  register('parcels', json({ type: 'object' })),
  register(':.staging:orders', avro('Order', 'a')),
  ['DELETE', '/subjects/address'],
  ['DELETE', '/config/orders'],
];

export const ACTS = [FIRST_ACT, SECOND_ACT, THIRD_ACT] as const;

/** Returns a line for each step: its error code, or the id and version that it registered. */
export async function perform(url: string, steps: readonly Step[]): Promise<string[]> {
  const lines = [];
  for (const [method, path, sent] of steps) {
    const { body } = await call<{ error_code?: number; id?: number; version?: number }>(
      url,
      method,
      path,
      sent,
    );
    const outcome = body.error_code ?? (body.id ? `id ${body.id}, version ${body.version}` : 'done');
    lines.push(`${method} ${path}: ${outcome}`);
  }
  return lines;
}

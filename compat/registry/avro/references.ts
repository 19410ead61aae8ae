/** Schemas with references. Confluent's stored text names a referenced schema, but defines the types inside one again. */
import type { Case } from '../texts.ts';

type Reference = NonNullable<Case['references']>[number];

function record(name: string, fields: Record<string, unknown>, rest = {}): object {
  return {
    type: 'record',
    name,
    ...rest,
    fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
  };
}

function using(schema: unknown, ...references: Reference[]): Case {
  return { schema: JSON.stringify(schema), references };
}

const ENUM = { type: 'enum', name: 'E', symbols: ['A', 'B'] };
const FIXED = { type: 'fixed', name: 'F', size: 1 };
const A = record('n.A', { e: ENUM, z: { type: 'int', z: 1, a: 1 } }, { doc: 'd' });
const LIST = record('n.List', { next: ['null', 'List'] });

const a: Reference = ['n.A', using(A)];
const otherA: Reference = ['n.A', using(record('n.A', { other: 'int' }))];
const b: Reference = ['m.B', using(record('m.B', { a: 'n.A' }), a)];
const c: Reference = ['m.C', using(record('m.C', { e: 'n.E', a: 'n.A' }), a)];
const list: Reference = ['n.List', using(LIST)];

export const REFERENCE_CASES: readonly Case[] = [
  using('n.A', a),
  using('int', a),
  using('i', ['i', using('int')]),
  using(['n.A', 'm.B'], a, b),
  using({ type: 'array', items: 'n.A' }, a),
  using(record('R', { one: 'n.A', two: 'n.A' }), a),
  using(record('R', { a: 'A' }), a),
  using(record('n.R', { a: 'A', e: 'E' }), a),
  using(record('n.R', { e: 'E', a: 'A' }), a),
  using(record('n.R', { e: ENUM }), a),
  using(record('n.R', { e: { ...ENUM, symbols: ['C'] } }), a),
  using(record('R', { a: 'n.A', b: 'm.B' }), b),
  using(record('R', { b: 'm.B', c: 'm.C' }), b, c),
  using(record('R', { f: 'F', e: 'E' }), ['union', using([FIXED, ENUM])]),
  using(record('n.R', { f: 'F', x: 'X' }), ['F', using(FIXED)], ['X', using(record('X', { f: FIXED }))]),
  using(record('R', { a: 'n.A' }), ['any name', a[1]]),
  using(record('R', { a: 'n.A' }), a, ['again', a[1]]),
  using(record('R', { a: 'n.A' }), a, ['another', otherA[1]]),
  using(record('R', { a: 'n.A' }), a, otherA),
  using(record('R', { b: 'm.B', a: 'n.A' }), otherA, b),
  using(record('R', { b: 'm.B', a: 'n.A' }), b, otherA),
  using(record('R', { c: 'm.C' }), otherA, c),
  using(record('n.A', { other: 'int' }), a),
  using(A, a),
  using(record('R', { a: A }), a),
  using(record('R', { list: 'n.List' }), list),
  using(record('R', { list: LIST }), list),
  using({ type: 'record', name: 'R', fields: [{ name: 'e', type: 'n.E', default: 'A' }] }, a),
  using(
    { type: 'record', name: 'R', fields: [{ name: 'l', type: 'n.List', default: { next: null } }] },
    list,
  ),
  using({ type: 'record', name: 'R', fields: [{ name: 'a', type: 'n.A', default: {} }] }, a),
];

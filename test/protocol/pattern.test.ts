import assert from 'node:assert/strict';
import { test } from 'vitest';
import { compilePattern } from '../../src/protocol/pattern.ts';

const refused = (message: RegExp) => ({ errorName: 'INVALID_REGULAR_EXPRESSION', message });

test('a pattern must match the whole name', () => {
  const names = ['orders', 'orders-eu', 'old-orders', 'ORDERS'];
  const matching = (text: string): string[] => names.filter(compilePattern(text));
  assert.deepEqual(matching('orders'), ['orders']);
  assert.deepEqual(matching('orders|orders-eu'), ['orders', 'orders-eu']);
  assert.deepEqual(matching('(^old.*)|(^.*eu$)'), ['orders-eu', 'old-orders']);
  assert.deepEqual(matching('(?i)[[:alpha:]]{1,249}'), ['orders', 'ORDERS']);
});

test.each(['(', 'a{2,1}', '(?=a)a', '(?<!a)b', '(a)\\1', 'a**', '[a', '\\'])('%s is not RE2', (text) => {
  assert.throws(() => compilePattern(text), refused(/RE2 syntax/));
});

test('a pattern that makes a backtracking engine hang is matched', () => {
  assert.equal(compilePattern('(a+)+(a*)*b')('a'.repeat(249)), false);
});

test.each([
  ['many repeats', '.{1000}'.repeat(500), /repeats too much/],
  ['a long operand', `(${'ab'.repeat(100)}){1000}`, /repeats too much/],
  ['brackets that hide its length', `(${'ab'.repeat(100)}[(]\\(\\Q(\\E){1000}`, /repeats too much/],
  ['flags that hide its operand', `(${'ab'.repeat(100)})(?i)\\Q\\E{1000}`, /repeats too much/],
  ['a star that hides its operand', `(${'ab'.repeat(100)})*(?i){1000}`, /repeats too much/],
  ['a large program', '(?:.?){700}(?:a?){700}', /instructions/],
  ['wide ranges to fold', `(?i)${'[B-\\x{1e942}]'.repeat(50)}`, /Unicode/],
  ['many tables', '\\pL'.repeat(1000), /Unicode/],
  ['a long text', 'a'.repeat(9000), /longer/],
])('a pattern with %s is refused', (_, text, message) => {
  assert.throws(() => compilePattern(text), refused(message));
});

test('a large pattern takes any topic’s name, but not a name of any length', () => {
  const matches = compilePattern('a{249}|b{1000}|c{1000}');
  assert.equal(matches('a'.repeat(249)), true);
  assert.throws(() => matches('a'.repeat(30_000)), refused(/30000 characters/));
});

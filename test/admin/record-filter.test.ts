import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileFilter, parseCondition } from '../../src/admin/record-filter.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';

const bytes = (text) => (text === null ? null : Buffer.from(text));

/** Tests a record, and checks that the test of its whole batch never hides a match. */
function passes(filter, { key = null, value = null, headers = [] }) {
  const record = {
    key: bytes(key),
    value: bytes(value),
    headers: headers.map(([name, content]) => ({ key: name, value: bytes(content) })),
  };
  const matcher = compileFilter(filter);
  const isMatch = matcher.matches(record);
  if (isMatch) expect(matcher.mayMatchIn(buildBatch([record], { timestamp: 0 }).payload)).toBe(true);
  return isMatch;
}

test.for([
  [{}, {}, true],
  [{ key: 'o-1' }, { key: 'o-1' }, true],
  [{ key: 'o-1' }, { key: 'o-12' }, false],
  [{ key: '' }, { key: '' }, true],
  [{ key: '' }, { key: null }, false],
  [{ key: Buffer.of(0, 255) }, { key: [0, 255] }, true],
  [{ headers: [{ name: 'trace' }] }, { headers: [['trace', null]] }, true],
  [{ headers: [{ name: 'trace', value: '' }] }, { headers: [['trace', null]] }, false],
  [{ headers: [{ name: 'try', value: '2' }] }, { headers: ['1', '2'].map((n) => ['try', n]) }, true],
  [{ headers: [{ name: 'try', value: '2' }] }, { headers: [['other', '2']] }, false],
  [{ text: 'aid' }, { value: 'paid' }, true],
  [{ text: 'aid' }, { key: 'paid' }, true],
  [{ text: 'aid' }, { headers: [['paid', null]] }, true],
  [{ text: 'aid' }, { headers: [['state', 'paid']] }, true],
  [{ text: 'p.id' }, { value: 'paid' }, false],
  [{ text: 'PAID' }, { value: 'paid' }, false],
  [{ text: 'ÉTÉ', ignoreCase: true }, { value: 'cet été' }, true],
  [{ text: 'ΟΔΟΣ', ignoreCase: true }, { value: 'οδοστρωτήρας' }, true],
  [{ text: 'strasse', ignoreCase: true }, { value: 'Straße' }, true],
  [{ text: 'ile', ignoreCase: true }, { value: 'ﬁle' }, true],
  [{ text: '𐐀', ignoreCase: true }, { value: '𐐨' }, true],
  [{ key: 'o-1', text: 'paid' }, { key: 'o-1', value: 'open' }, false],
])('the filter %j on the record %j gives %s', ([filter, record, expected]) => {
  expect(passes(filter, record)).toBe(expected);
});

test.for([
  ['a.b=x', '{"a":{"b":"x"}}', true],
  ['a.b=x', '{"a":{"b":"xy"},"b":"x"}', false],
  ['a.b=x', '{"a.b":"x"}', true],
  ['a=x=y', '\ufeff {"a":"x=y"}', true],
  ['a=é', '{"a":"\\u00e9"}', true],
  ['a.b', '{"a":{"b":null}}', true],
  ['a.constructor', '{"a":{}}', false],
  ['a.length', '{"a":[]}', false],
  ['a=null', '{"a":null}', true],
  ['a=true', '{"a":true}', true],
  ['a=[object Object]', '{"a":{},"b":"[object Object]"}', false],
  ['a=24', '{"a":24.0}', true],
  ['a=24', '{"a":2.4e1}', true],
  ['a=24', '{"a":"24"}', true],
  ['a=2400', '{"a":2.4e3}', true],
  ['a=0', '{"a":0}', true],
  ['a=0', '{"a":-0.0}', true],
  ['a=7', '{"a" :\n0.7e1}', true],
  ['a=0.1', '{"a":0.10000000000000001}', true],
  ['a=-1.5', '{"a":-15E-1}', true],
  ['oz=k/é', '{"\\u006F\\u007a":"\\u006b\\/é"}', true],
  ['é/=x', '{"\\u00e9\\/":[["x"]]}', true],
  ['a=', '{"a":0}', false],
  ['a=24', '{"a":124}', false],
  ['a=9007199254740993', '{"b":"\\"1","a":9007199254740993}', true],
  ['a=9007199254740993', '{"b":9007199254740993,"a":9007199254740992}', false],
  ['tags=red', '{"tags":["blue","red"]}', true],
  ['items.sku=b', '{"items":[{"sku":"a"},{"sku":"b"}]}', true],
  ['$.items[*].sku=b', '{"items":[{"sku":"a"},{"sku":"b"}]}', true],
  ['items[0].sku=b', '{"items":[{"sku":"a"},{"sku":"b"}]}', false],
  ['items.1.sku=b', '{"items":[{"sku":"a"},{"sku":"b"}]}', true],
  ['a=x', '{"a":"x"', false],
  ['a=x', null, false],
])('the field %s in %s gives %s', ([condition, value, expected]) => {
  expect(passes({ fields: [parseCondition(condition)] }, { value })).toBe(expected);
});

test('a field is found in arrays of any depth', () => {
  const value = `${'['.repeat(50_000)}{"a":1}${']'.repeat(50_000)}`;
  expect(passes({ fields: [parseCondition('a=1')] }, { value })).toBe(true);
});

test("the test of a batch hides no match in any case, and none in JSON's escapes", () => {
  const text = fc.string({
    unit: fc.constantFrom(...Array.from('sSßſiIıİfﬁﬃtẗσςΣΐǅя𐐨 "\\/07-e')),
    minLength: 1,
    maxLength: 5,
  });
  fc.assert(
    fc.property(text, text, text, (before, wanted, after) => {
      const value = before + wanted + after;
      expect(
        passes(
          { text: value.toUpperCase().slice(1).toWellFormed().replace('\ufffd', ''), ignoreCase: true },
          { value },
        ),
      ).toBe(true);
      const json = JSON.stringify({ [before]: wanted });
      const escaped = json.replace(
        /[^{}":\\]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
      for (const each of [json, escaped])
        expect(passes({ fields: [{ name: before, value: wanted }] }, { value: each })).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('the test of a batch rules out records that only resemble a match', () => {
  const batch = Buffer.from('{"id":17,"customer":{"id":71,"city":"Prague"},"total":7}');
  for (const filter of [
    { fields: [parseCondition('customer.id=7')] },
    { text: 'praha', ignoreCase: true },
    { headers: [{ name: 'try' }] },
  ])
    expect(compileFilter(filter).mayMatchIn(batch)).toBe(false);
});

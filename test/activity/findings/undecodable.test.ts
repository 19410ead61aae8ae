import { expect, test } from 'vitest';
import { framed, hex, long, ORDER, PAYMENT } from '../../support/schemas.ts';
import { failure, NOW, valued } from '../../testing/support.ts';
import { findingsOn } from './support.ts';

const GOOD = framed(1, '02 02');

test('a record with an unknown id, or with data that does not decode, is a finding until clear()', async () => {
  const { broker, app, codes } = await findingsOn();
  await broker.registerSchema('orders-value', ORDER);
  const { send } = app({ clientId: 'checkout' });
  await send(valued(GOOD, null));
  expect(await codes()).toEqual([]);

  await send(valued(framed(9, '02 02'), framed(9, '04 02'), GOOD));
  const fix =
    "Give the producer this broker's registry URL. A serializer caches ids, so create a new one after a restore or a hard delete.";
  expect(await broker.findings()).toMatchObject([
    {
      code: 'undecodable-record',
      message: `Consumers cannot decode the value that client "checkout" wrote to topic "orders", partition 0, at offset 3. The registry has no schema with the id 9. At least 1 other value failed too. ${fix}`,
      topics: ['orders'],
      clientId: 'checkout',
    },
  ]);
  expect(await failure(broker.waitForRecords('shipments', NOW))).toContain('finding undecodable-record');

  await broker.clear();
  expect(await codes()).toEqual([]);
  await broker.produce('orders', [
    { key: GOOD, value: GOOD },
    { key: framed(1, '02 7e'), value: GOOD },
  ]);
  expect((await broker.findings())[0].message).toMatch(
    /^Consumers cannot decode the key that the test kit .* at offset 6\. The data does not decode by the schema with the id 1: .*status/,
  );
});

test('the finding does not quote the data', async () => {
  const { broker } = await findingsOn();
  await broker.registerSchema('orders-value', PAYMENT);
  await broker.produce('orders', valued(framed(1, Buffer.from('{"pin": hunter2}').toString('hex'))));
  const [{ message }] = await broker.findings();
  expect(message).toContain('column 9: expected a value. Write');
  expect(message).not.toContain('hunter2');
});

test('an id from before a restore is a finding, though the restore has removed the registry', async () => {
  const { broker, codes } = await findingsOn();
  const empty = await broker.snapshot();
  await broker.registerSchema('orders-value', ORDER);
  await broker.restore(empty);
  await broker.produce('orders', valued(GOOD));
  expect(await codes()).toEqual(['undecodable-record']);
});

test("another registry's records, and binary data that begins with a zero byte, are no finding", async () => {
  const { broker, codes } = await findingsOn();
  await broker.produce('orders', [{ key: framed(100_001, '0261'), value: GOOD }]);
  expect(await codes()).toEqual([]);

  await broker.registerSchema('orders-value', ORDER);
  const numbers = [42, 2 ** 24 + 1, 1_700_000_000_000];
  await broker.produce(
    'counts',
    numbers.map((number) => ({ key: Buffer.concat([hex('0000002a'), long(number)]), value: long(number) })),
  );
  await broker.produce('readings', valued(hex('00000007 0102030405'), hex('00000008 0102030405')));
  await broker.produce('blobs', valued(hex('00000007 0102030405'), hex('ff')));
  await broker.produce('app-sums-changelog', valued(framed(1, '02 02 0000000000')));
  expect(await codes()).toEqual([]);
});

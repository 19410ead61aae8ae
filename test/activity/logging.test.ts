import { expect, onTestFinished, test } from 'vitest';
import { traceRequests } from '../../src/activity/logging.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { batchOf } from '../support/fixtures.ts';
import { dialAddress, recorded } from './support.ts';

function allLines() {
  const lines = [];
  const keep = (level) => (fields, message) => void lines.push({ level, message, ...fields });
  const logger = { debug: keep('debug'), info: keep('info'), warn: keep('warn'), error: keep('error') };
  return { logger, at: (...levels) => lines.filter(({ level }) => levels.includes(level)) };
}

test('a rare event and a refusal get one line each, and a produce gets a debug line', async () => {
  const { logger, at } = allLines();
  const { client } = await recorded({ logger, config: { 'message.max.bytes': 100 } });
  await client.call(Metadata, 9, { topics: [{ name: 'ordres' }] });
  await client.produce('orders', batchOf(['a']));
  await client.produce('orders', batchOf(['x'.repeat(200)]));
  await client.fetch('orders', 9);
  expect(at('info', 'warn').filter(({ clientId }) => clientId)).toMatchObject([
    { level: 'info', message: 'Auto-created a topic', clientId: 'test', topic: 'ordres' },
    { level: 'warn', message: 'Refused a batch', topic: 'orders' },
    { level: 'info', message: 'Refused a request', api: 'Fetch', errorName: 'OFFSET_OUT_OF_RANGE' },
  ]);
  expect(at('debug')).toContainEqual(
    expect.objectContaining({ message: 'Produce', topic: 'orders', records: 1 }),
  );
});

test('a client cannot flood the log', async () => {
  const { logger, at } = allLines();
  const { client } = await recorded({ logger });
  const before = at('info', 'warn').length;
  await client.call(Metadata, 9, {
    topics: Array.from({ length: 40 }, (_, index) => ({ name: `made-${index}` })),
  });
  for (let index = 0; index < 40; index++) await client.fetch(`missing-${index}`);
  expect(at('info', 'warn').length - before).toBe(20);
});

test('a trace has one line for each request, idle or refused', async () => {
  const { logger, at } = allLines();
  const { kit, underTest } = await startWithKit(readLibraryOptions({ logger, topics: { orders: 1 } }));
  onTestFinished(() => kit.close());
  const before = at('info', 'debug').length;
  traceRequests(underTest.activity, logger);
  const client = await dialAddress(kit.brokers[0]);
  await client.fetch('orders');
  await client.fetch('orders');
  await client.produce('orders', batchOf(['a']));
  await client.fetch('orders', 9);
  expect(at('info', 'debug').slice(before)).toMatchObject([
    { message: 'Fetch', clientId: 'test', topic: 'orders', records: 0, version: 12 },
    { message: 'Fetch', records: 0 },
    { message: 'Produce', records: 1 },
    { message: 'Fetch', errorName: 'OFFSET_OUT_OF_RANGE' },
  ]);
});

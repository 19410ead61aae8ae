import { expect, test } from 'vitest';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { UnregisterBroker } from '../../src/protocol/messages/unregister-broker.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';

test('a lone broker that is unregistered lists no brokers, stops cleanly, and has its records after a start', async () => {
  const { broker, client, disk } = await brokerOn({ topics: { t: {} } });
  await client.produce('t', batchOf(['a']));
  expect((await client.call(UnregisterBroker, 0, { brokerId: 1 })).errorCode).toBe(0);
  expect(await client.call(Metadata, 12, { topics: null })).toMatchObject({ brokers: [], controllerId: -1 });
  await broker.close();
  expect([await broker.stopped, broker.uncleanStop]).toEqual([undefined, undefined]);
  expect(await (await brokerOn({ disk })).client.values('t')).toEqual(['a']);
});

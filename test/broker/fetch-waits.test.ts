import { expect, test, vi } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { wireMember } from '../coordinator/group/wire-member.ts';
import { brokerOn } from '../support/broker.ts';
import { eventually } from '../support/eventually.ts';

const KAFKAJS = { assignor: 'RoundRobinAssigner' };

/** Starts a group member. The returned `waitMs` measures a fetch of an empty topic, on the broker's clock. */
async function idleMember(memberOptions, { strict = false, joins = true } = {}) {
  const clock = new ManualClock();
  const overrides = { 'offsets.topic.num.partitions': 1, 'group.initial.rebalance.delay.ms': 0 };
  const { broker } = await brokerOn({ clock, strict, overrides, topics: { orders: {} } });
  const { host, port } = broker.addresses[0];
  // Under --strict the first FindCoordinator request fails.
  const member = await eventually(() => wireMember(`${host}:${port}`, memberOptions));
  if (joins) {
    let errorCode;
    void member.join().then((code) => (errorCode = code));
    await eventually(() => (clock.advance(0), expect(errorCode).toBe(0)));
  }

  async function waitMs(fields = {}) {
    const after = vi.spyOn(clock, 'after');
    const fetched = member.fetch(0, { minBytes: 1, maxWaitMs: 5000, ...fields });
    await eventually(() => expect(after).toHaveBeenCalled());
    const [[delayMs]] = after.mock.calls;
    after.mockRestore();
    clock.advance(delayMs);
    expect((await fetched).records).toHaveLength(0);
    return delayMs;
  }
  return { waitMs };
}

test('an idle kafkajs member waits 100 ms at first, and 350 ms once nothing has come for a while', async () => {
  const { waitMs } = await idleMember(KAFKAJS);
  const waits = [];
  for (let count = 0; count < 8; count++) waits.push(await waitMs());
  expect(waits.slice(0, 5)).toEqual([100, 100, 100, 100, 100]);
  expect(waits.slice(6)).toEqual([350, 350]);
});

test.each([
  ['a client that is in no group', KAFKAJS, { joins: false }, {}],
  ['a member with a standard assignor', { assignor: 'range' }, {}, {}],
  ['a member on the consumer protocol', { protocol: 'consumer' }, {}, {}],
  ['a member that fetches at another version', KAFKAJS, {}, { version: 10 }],
  ['a member that opens a fetch session', KAFKAJS, {}, { sessionEpoch: 0 }],
  ['a kafkajs member that asks for more than one byte', KAFKAJS, {}, { minBytes: 2 }],
  ['a kafkajs member under --strict', KAFKAJS, { strict: true }, {}],
])('%s waits for its whole maxWaitMs', async (_, memberOptions, options, fields) => {
  const { waitMs } = await idleMember(memberOptions, options);
  expect(await waitMs(fields)).toBe(5000);
});

import { expect, onTestFinished, test } from 'vitest';
import { ReadHistory } from '../../../src/admin/remote/read-history.ts';
import { startBroker } from '../../../src/index.ts';
import { serve } from './support.ts';

const values = (...texts) => texts.map((value) => ({ value }));

/** Holds a command at its first write, so that it sees nothing of what the broker goes through until `release`. */
function heldReader() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return { release, write: (_chunk, done) => void released.then(() => done()) };
}

test('it waits for a topic without creating it, and prints all of it', async () => {
  const { broker, start, json } = await serve({ topics: { order: 1 } });
  const following = start('consume orders --from latest --follow --max 2');
  await following.printed('does not exist yet; waiting for it. Did you mean order?', 'stderr');
  expect((await json('topics')).map(({ topic }) => topic)).toEqual(['order']);
  await broker.produce('orders', values('a', 'b'));
  expect(await following.ended).toMatchObject({ code: 0, stdout: 'a\nb\n' });
});

test('it follows several topics', async () => {
  const { broker, start } = await serve({ topics: { a: 1, b: 1 } });
  await broker.produce('a', values('1'));
  await broker.produce('b', values('2'));
  const following = start('consume b a --follow --max 3');
  await following.printed('a\t1');
  await broker.produce('b', values('3'));
  expect(await following.ended).toEqual({ code: 0, stdout: 'b\t2\na\t1\nb\t3\n', stderr: '' });
});

test('a topic that is recreated and grows past the old offset is read from its start', async () => {
  const { broker, start, out } = await serve({ topics: { t: 1 } });
  await broker.produce('t', values('old'));
  const reader = heldReader();
  const following = start('consume t --follow --max 4', reader);
  await following.printed('old');
  await out('topics delete t');
  await out('produce t', 'a\nb\nc');
  reader.release();
  const { stdout, stderr } = await following.ended;
  expect([stdout, stderr]).toEqual(['old\na\nb\nc\n', expect.stringMatching('created anew')]);
});

test('it outlives a broker that comes back empty', async () => {
  const { broker, start, address } = await serve({ topics: { t: 1 } });
  await broker.produce('t', values('old1', 'old2'));
  const following = start('consume t --follow --max 3');
  await following.printed('old2');
  await broker.close();
  const next = await startBroker({ port: Number(address.split(':')[1]) });
  onTestFinished(() => next.close());
  await following.printed('t is gone', 'stderr');
  await next.produce('t', values('new'));
  expect(await following.ended).toMatchObject({ code: 0, stdout: 'old1\nold2\nnew\n' });
});

test.each([
  ['shorter', ['x']],
  ['longer', ['x', 'y', 'z']],
])('after a restore, it goes on where the logs part, if the new one is %s', async (_, later) => {
  const { broker, start } = await serve({ topics: { t: 1 } });
  await broker.produce('t', values('kept'));
  const snapshot = await broker.snapshot();
  for (const value of ['lost1', 'lost2']) await broker.produce('t', values(value));
  const reader = heldReader();
  const following = start(`consume t --follow --max ${3 + later.length}`, reader);
  await following.printed('lost2');
  await broker.restore(snapshot);
  for (const value of later) await broker.produce('t', values(value));
  reader.release();
  expect(await following.ended).toEqual({
    code: 0,
    stdout: ['kept', 'lost1', 'lost2', ...later, ''].join('\n'),
    stderr: 'ottla: t-0 has lost its last records; going on at offset 1.\n',
  });
});

test('compaction across a restart repeats nothing', async () => {
  const { broker, start } = await serve({ topics: { t: { config: { 'cleanup.policy': 'compact' } } } });
  await broker.produce('t', [
    { key: 'a', value: '1' },
    { key: 'b', value: '2' },
  ]);
  const reader = heldReader();
  const following = start('consume t --follow --max 3', reader);
  await following.printed('2');
  await broker.produce('t', [{ key: 'b', value: '3' }]);
  await broker.compact('t');
  expect(await broker.records('t')).toHaveLength(2);
  await broker.restart();
  reader.release();
  expect(await following.ended).toEqual({ code: 0, stdout: '1\n2\n3\n', stderr: '' });
});

test('it names the offsets that were deleted before it could read them', async () => {
  const { broker, start, out } = await serve({ topics: { t: 1 } });
  await broker.produce('t', values('seen'));
  const reader = heldReader();
  const following = start('consume t --follow --max 2', reader);
  await following.printed('seen');
  await broker.produce('t', values('missed1', 'missed2'));
  await out('topics purge t');
  await broker.produce('t', values('after'));
  reader.release();
  expect(await following.ended).toEqual({
    code: 0,
    stdout: 'seen\nafter\n',
    stderr: 'ottla: Offsets 1 to 2 of t-0 were deleted before they were read.\n',
  });
});

test('a thinned history never skips a record, and admits when it may repeat one', async () => {
  const batch = (offset, crc) => ({
    baseOffset: offset,
    lastOffset: offset,
    lastOffsetDelta: 0,
    recordCount: 1,
    crc,
  });
  for (let firstChanged = 0; firstChanged < 100; firstChanged++) {
    const history = new ReadHistory();
    for (let offset = 0; offset < 100; offset++) history.add(batch(offset, 1), 16);
    const batchAt = async (offset) => batch(offset, offset < firstChanged ? 1 : 2);
    const { offset, mayRepeat } = await history.findDivergence({ start: 0, end: 100, batchAt });
    expect(offset).toBeLessThanOrEqual(firstChanged);
    expect(mayRepeat || offset === firstChanged).toBe(true);
    expect(mayRepeat && firstChanged > 93).toBe(false);
  }
});

import { expect, onTestFinished, test, vi } from 'vitest';
import { parseMemorySize } from '../../src/config/memory-size.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { startBroker, startCluster } from '../../src/index.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { ottla } from '../cli/support.ts';
import { rawClient } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';

const MIB = 1024 ** 2;
/** Ten records with this value fit in one MiB, and eleven do not. */
const VALUE = 'v'.repeat(100_000);
const FULL = /KAFKA_STORAGE_ERROR: .* limit of \d MiB; delete a topic, raise --max-memory/;

async function started(options, start = startBroker) {
  const broker = await start({ maxMemoryBytes: MIB, topics: { big: 1, small: 1 }, ...options });
  onTestFinished(() => broker.close());
  return broker;
}

/** Produces until the memory limit is reached, and returns how many records were stored. */
async function fill(broker, topic) {
  for (let count = 0; count < 100; count++) {
    const error = await broker.produce(topic, [{ value: VALUE }]).then(
      () => undefined,
      (refusal) => refusal,
    );
    if (!error) continue;
    expect(error.message).toMatch(FULL);
    return count;
  }
  return Infinity;
}

test.each([
  ['a broker', startBroker, MIB],
  ['a cluster, whose replicas all count', startCluster, 3 * MIB],
])(
  '%s refuses records past its limit, and has room as soon as a topic is deleted',
  async (_, start, maxMemoryBytes) => {
    const broker = await started({ maxMemoryBytes }, start);
    const count = await fill(broker, 'big');
    expect(count).toBeOneOf([10, 11]);
    expect(await broker.records('big')).toHaveLength(count);

    const [host, port] = broker.brokers[0].split(':');
    await (await rawClient({ host, port })).call(DeleteTopics, 5, { topicNames: ['big'], timeoutMs: 30_000 });

    expect(await fill(broker, 'small')).toBe(count);
  },
);

test('what `from` reads where it lies does not count, and what is written beside it does', async () => {
  const dataDir = tempDir();
  const owner = await started({ dataDir });
  await owner.produce(
    'big',
    Array.from({ length: 20 }, () => ({ value: VALUE })),
  );
  await expect(owner.snapshot()).rejects.toThrow(/A snapshot is held in memory, .* raise maxMemoryBytes/);
  await owner.close();
  expect(await fill(await started({ from: dataDir }), 'big')).toBe(10);
});

test('a fork has the limit of the broker that its snapshot is of', async () => {
  const from = await (await started()).snapshot();
  expect(await fill(await started({ from, maxMemoryBytes: undefined }), 'big')).toBe(10);
});

test('--max-memory sets the limit, and both the client and the log are told of it', async () => {
  const run = ottla(['--port', '0', '--memory', '--max-memory', '1MiB', '--topic', 't']);
  const client = await rawClient(JSON.parse(await run.line('is ready')));
  const batch = () => batchOf([VALUE.repeat(6)]);
  expect((await client.produce('t', batch())).errorCode).toBe(0);
  expect(await client.produce('t', batch())).toMatchObject({
    errorCode: ErrorCode.KAFKA_STORAGE_ERROR,
    errorMessage: expect.stringContaining('--max-memory'),
  });
  expect(await run.line('Refused a batch')).toContain('limit of 1 MiB');
});

test('the default is 1 GiB, or less under a memory cap that has no room for that', () => {
  const spy = vi.spyOn(process, 'constrainedMemory');
  onTestFinished(() => spy.mockRestore());
  const defaultUnder = (capBytes) => {
    spy.mockReturnValue(capBytes);
    return resolveConfig().maxMemoryBytes / MIB;
  };
  expect([0, 2048 * MIB, 1024 * MIB, 256 * MIB].map(defaultUnder)).toEqual([1024, 1024, 640, 64]);
});

test('a size is read with its unit, and refused without a plausible one', () => {
  const sizes = ['1GiB', '512 MiB', '1.5g', '64Mi', '2GB', '500kb', '1048576'];
  expect(sizes.map(parseMemorySize)).toEqual([2 ** 30, 512 * MIB, 1536 * MIB, 64 * MIB, 2e9, 5e5, MIB]);
  for (const text of ['512', '0GiB', '-1GiB', 'lots', '1,5GiB', ''])
    expect(() => parseMemorySize(text)).toThrow(/use a size with its unit/);
});

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listOffsets } from '../../src/api/list-offsets.ts';
import { Broker } from '../../src/broker/broker.ts';
import { RecordBatch } from '../../src/protocol/records/batch.ts';
import { node, ROOT } from '../cli/support.ts';
import { Dice } from '../../compat/harness/dice.ts';
import { TARGETS } from './targets/index.ts';

/** Runs a fuzz target as `npm run fuzz -- --seed quick --target NAME --round N` does. */
async function play(name: string, roundCount = 1): Promise<string[]> {
  const outcomes: string[] = [];
  const target = TARGETS[name];
  for (let round = 0; round < roundCount; round++)
    await target.round(new Dice(`quick ${name} ${round}`), target.roundSize, (outcome) =>
      outcomes.push(outcome),
    );
  return outcomes;
}

test.each(Object.keys(TARGETS))('fuzzed input to %s causes only documented errors', async (name) => {
  const { roundSize } = TARGETS[name];
  const roundCount = roundSize === 1 ? 2 : 1;
  expect(await play(name, roundCount)).toHaveLength(roundCount * roundSize);
});

test('a seed replays the same outcomes, and those are not all alike', async () => {
  const outcomes = await play('requests');
  expect(await play('requests')).toEqual(outcomes);
  expect(outcomes).toEqual(expect.arrayContaining(['answered', 'closed']));
});

test('fuzzed requests get as far as the end of a transaction, an incremental fetch, and live groups', async () => {
  const missing = new Set([
    'ended a transaction',
    'went on in a session',
    'acquired records',
    'acknowledged records',
    'heartbeat in a share group',
    'heartbeat in a Streams group',
  ]);
  // Several seeds are tried, because the seed that reaches an outcome changes with each API that is added.
  for (let seed = 1; seed <= 20 && missing.size > 0; seed++)
    for (const outcome of await play('requests', seed)) missing.delete(outcome);
  expect([...missing]).toEqual([]);
});

describe('the fuzzer catches a planted', () => {
  function plant(owner, method: string, fault) {
    const spy = vi.spyOn(owner, method).mockImplementation(fault);
    onTestFinished(() => spy.mockRestore());
  }

  test('error of an undocumented kind', async () => {
    plant(RecordBatch.prototype, 'isIntact', () => Buffer.alloc(0).readInt32BE());
    await expect(play('produced-batch')).rejects.toThrow(RangeError);
  });

  test('bug that stops the broker', async () => {
    plant(listOffsets, 'handle', () => Promise.reject(new TypeError('planted')));
    await expect(play('index')).rejects.toThrow('The broker stopped as for a bug: planted');
  });

  test('request that is never answered', async () => {
    plant(listOffsets, 'handle', () => new Promise(() => {}));
    await expect(play('requests')).rejects.toThrow('A hang');
  });

  test('write outside the data directory', async () => {
    const start = Broker.start.bind(Broker);
    plant(Broker, 'start', (options) => {
      options.host.disk.makeDirectory('/data/../data-outside');
      return start(options);
    });
    await expect(play('index')).rejects.toThrow('A write outside the data directory');
  });

  test('loop that never ends', async () => {
    const watchdog = pathToFileURL(join(ROOT, 'test/fuzz/watchdog.ts')).href;
    const script = `import { startWatchdog } from '${watchdog}';
      startWatchdog(50).beat('Replay it');
      for (const endMs = Date.now() + 20_000; Date.now() < endMs;);`;
    const { code, stderr } = await node(['--import', 'tsx', '--input-type=module', '-e', script], {
      cwd: ROOT,
    }).ended;
    expect(code).not.toBe(0);
    expect(stderr).toBe('A hang: no progress for 50 ms. Replay it\n');
  });
});

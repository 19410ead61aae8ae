/** Kafka and Ottla take turns on two log directories, and each finishes the move of a replica that the other began. */
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { AlterReplicaLogDirs } from '../../src/protocol/messages/alter-replica-log-dirs.ts';
import { DescribeLogDirs } from '../../src/protocol/messages/describe-log-dirs.ts';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import type { Context } from '../harness/context.ts';
import { fullTest } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { launchKafka } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import { launchOttla } from '../ottla/launch.ts';
import { amend, resource, set, Type } from '../scenarios/admin/configs.ts';
import { batch } from '../scenarios/support/batches.ts';
import { append, createLog } from '../scenarios/support/requests.ts';
import { complaintsIn } from './complaints.ts';
import { disposed } from './disposed.ts';
import { readBack } from './read-back.ts';

const TOPIC = 'moving';

const throttle = async (t: Context, bytesPerSecond: number): Promise<void> => {
  const edit = set('replica.alter.log.dirs.io.max.bytes.per.second', String(bytesPerSecond));
  expect(await amend(t, resource(Type.broker, 1), [edit])).toBe(0);
};

/** Describes what each directory holds of the partition, in the order of their paths. */
async function places(t: Context): Promise<string[]> {
  const { results } = await t.call(DescribeLogDirs, 5, { topics: [{ topic: TOPIC, partitions: [0] }] });
  return results
    .toSorted((one, other) => one.logDir.localeCompare(other.logDir))
    .map(({ topics }) => {
      const found = topics[0]?.partitions[0];
      if (!found?.isFutureKey) return found ? 'current' : '';
      return found.partitionSize > 0n && found.offsetLag > 0n ? 'partial' : 'future';
    });
}

for (const ending of ['stop', 'kill'] as const) {
  fullTest(`a move carries on after a ${ending}, from Ottla to Kafka and back`, async () => {
    const dataDir = mkdtempSync(join(tmpdir(), 'ottla-future-'));
    onTestFinished(() => rmSync(dataDir, { recursive: true, force: true }));
    const logDirs = ['a', 'b'].map((name) => join(dataDir, name));
    const settings = { ...SHORT_SESSION, 'log.dirs': logDirs.join(), 'replica.fetch.max.bytes': '20000' };
    const untilPlaces = (t: Context, ...expected: string[]): Promise<unknown> =>
      until(
        expected.join(' and '),
        () => places(t),
        (found) => found.join() === expected.join(),
      );
    const move = async (t: Context, to: number): Promise<void> => {
      const dirs = [{ path: logDirs[to]!, topics: [{ name: TOPIC, partitions: [0] }] }];
      const { results } = await t.call(AlterReplicaLogDirs, 2, { dirs });
      expect(results[0]?.partitions[0]?.errorCode).toBe(0);
    };
    /** Leaves a move from the second directory to the first unfinished. */
    const beginMoveBack = async (t: Context): Promise<void> => {
      await move(t, 1);
      await untilPlaces(t, '', 'current');
      await throttle(t, 100);
      await move(t, 0);
      await until(
        'a future log',
        () => places(t),
        ([first]) => first !== '' && first !== 'current',
      );
    };
    const finishMove = (broker: Broker): Promise<unknown> =>
      withContext(broker.address, async (t) => {
        await throttle(t, 1e9);
        await untilPlaces(t, 'current', '');
        await t.awaitTopic(TOPIC);
        return (await readBack(t))[`topic ${TOPIC}`];
      });

    const first = await disposed(launchOttla({ dataDir, settings }));
    const written = await withContext(first.address, async (t) => {
      const log = await createLog(t, TOPIC, { configs: { 'segment.bytes': '1048576' } });
      await append(
        t,
        log,
        Array.from({ length: 150 }, (_, index) => batch([String(index).padEnd(10_000, '.')])),
      );
      await move(t, 0);
      await untilPlaces(t, 'current', '');
      await beginMoveBack(t);
      await untilPlaces(t, 'partial', 'current');
      return (await readBack(t))[`topic ${TOPIC}`];
    });
    await first[ending]();

    const kafka = await disposed(launchKafka({ dataDir, settings }));
    expect(await finishMove(kafka)).toEqual(written);
    expect(complaintsIn(kafka.log()).filter((line) => line.includes(TOPIC))).toEqual([]);
    await withContext(kafka.address, beginMoveBack);
    await kafka[ending]();
    expect(readdirSync(logDirs[0]!).filter((name) => name.endsWith('-future'))).toHaveLength(1);

    expect(await finishMove(await disposed(launchOttla({ dataDir, settings })))).toEqual(written);
  });
}

import { isAbsolute } from 'node:path';
import {
  DescribeLogDirs,
  type DescribeLogDirsPartition,
  type DescribeLogDirsResult,
  type DescribeLogDirsResponse,
} from '../../../src/protocol/messages/describe-log-dirs.ts';
import { OffsetForLeaderEpoch } from '../../../src/protocol/messages/offset-for-leader-epoch.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { append, createLog, deleteRecords, only, pinCases } from '../support/requests.ts';

const batch = (): Buffer =>
  buildBatch([{ key: null, value: Buffer.from('value') }], { timestamp: 1000 }).bytes;

type Wanted = { topic: string; partitions: number[] }[] | null;

/**
 * Returns the sizes of the scenario's own partitions, as in `log-0 73`. Paths and free space depend on the machine, and
 * are left out.
 */
async function sizes(t: Context, version: number, topics: Wanted): Promise<string[]> {
  const own = ({ topics: held }: DescribeLogDirsResult): [string, DescribeLogDirsPartition][] =>
    held
      .filter(({ name }) => name.startsWith(t.name('')))
      .flatMap(({ name, partitions }) =>
        partitions.map((partition): [string, DescribeLogDirsPartition] => [
          `${name.slice(t.name('').length)}-${partition.partitionIndex}`,
          partition,
        ]),
      )
      .sort(([a], [b]) => a.localeCompare(b));
  const view = ({ results, ...reply }: DescribeLogDirsResponse): unknown => ({
    ...reply,
    results: results.map((result) => [
      isAbsolute(result.logDir),
      result.errorCode,
      result.isCordoned,
      own(result),
    ]),
  });
  const { results } = await t.call(DescribeLogDirs, version, { topics }, { view });
  return own(only(results)).map(([label, { partitionSize }]) => `${label} ${partitionSize}`);
}

export default [
  scenario('every version of DescribeLogDirs gives sizes, and leaves out what is not there', async (t) => {
    const log = await createLog(t, 'log', { partitions: 2 });
    const topic = log.name;
    await append(t, log, [batch(), batch()], 1);
    await t.eachVersion(DescribeLogDirs, async (version) => {
      assert.deepEqual(await sizes(t, version, null), ['log-0 0', 'log-1 146']);
    });
    await pinCases<Wanted, string[]>(
      {
        'no topics': [[], []],
        'no partitions': [[{ topic, partitions: [] }], []],
        'one partition, twice': [[{ topic, partitions: [1, 1] }], ['log-1 146']],
        'one topic, twice': [
          [
            { topic, partitions: [1] },
            { topic, partitions: [0] },
          ],
          ['log-0 0', 'log-1 146'],
        ],
        'unknown partitions': [[{ topic, partitions: [-1, 0, 2] }], ['log-0 0']],
        'unknown topics': [
          [t.name('missing'), 'a b', '__cluster_metadata'].map((name) => ({ topic: name, partitions: [0] })),
          [],
        ],
      },
      (topics) => sizes(t, 5, topics),
    );
  }),

  scenario('every version of OffsetForLeaderEpoch says where an epoch ends', async (t) => {
    const log = await createLog(t);
    type Ask = { topic?: string; partition?: number; leaderEpoch?: number; currentLeaderEpoch?: number };
    const ask = async (version: number, { topic = log.name, ...partition }: Ask): Promise<string> => {
      const { topics } = await t.call(OffsetForLeaderEpoch, version, {
        topics: [{ topic, partitions: [partition] }],
      });
      const { errorCode, leaderEpoch, endOffset } = only(only(topics).partitions);
      return `${errorCode} ${leaderEpoch} ${endOffset}`;
    };
    assert.equal(await ask(4, {}), '0 0 0');
    await append(t, log, [batch(), batch(), batch()]);
    await t.eachVersion(OffsetForLeaderEpoch, async (version) => {
      await pinCases<Ask, string>(
        {
          'the current epoch': [{ currentLeaderEpoch: 0 }, '0 0 3'],
          'an epoch from the future': [{ leaderEpoch: 1 }, '0 -1 -1'],
          'no epoch': [{ leaderEpoch: -1 }, '0 -1 -1'],
          'an epoch before the first': [{ leaderEpoch: -2 }, '0 -2 0'],
          'a newer leader': [{ currentLeaderEpoch: 1 }, '75 -1 -1'],
          'an older leader': [{ currentLeaderEpoch: -2 }, '74 -1 -1'],
          'an unknown partition': [{ partition: 1 }, '3 -1 -1'],
          'a negative partition': [{ partition: -1 }, '3 -1 -1'],
          'an unknown topic': [{ topic: t.name('missing') }, '3 -1 -1'],
          'an illegal topic': [{ topic: 'a b' }, '3 -1 -1'],
        },
        (wanted) => ask(version, wanted),
      );
    });
    await deleteRecords(t, log, 2);
    assert.deepEqual([await ask(4, {}), await ask(4, { leaderEpoch: -2 })], ['0 0 3', '0 -2 2']);
  }),

  scenario('OffsetForLeaderEpoch answers a repeated topic or partition each time', async (t) => {
    const { name: topic } = await t.createTopic();
    const topics = [
      { topic, partitions: [{}, { leaderEpoch: 5 }] },
      { topic, partitions: [] },
    ];
    const reply = await t.call(OffsetForLeaderEpoch, 4, { replicaId: -1, topics });
    assert.deepEqual(
      reply.topics.map(({ partitions }) => partitions.length),
      [2, 0],
    );
    assert.deepEqual((await t.call(OffsetForLeaderEpoch, 4, {})).topics, []);
  }),
];

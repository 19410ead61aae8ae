import { AlterReplicaLogDirs } from '../../../src/protocol/messages/alter-replica-log-dirs.ts';
import { DescribeLogDirs } from '../../../src/protocol/messages/describe-log-dirs.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { createLog, pinCases } from '../support/requests.ts';

type Move = [path: string, name: string, ...partitions: number[]];

/** Returns the directory that holds the topic's first partition. It depends on the machine, so it is not recorded. */
async function logDirOf(t: Context, topic: string): Promise<string> {
  const request = { topics: [{ topic, partitions: [0] }] };
  const { results } = await t.call(DescribeLogDirs, 1, request, { unrecorded: true });
  return results.find(({ topics }) => topics.length > 0)!.logDir;
}

export default [
  scenario(
    "every version of AlterReplicaLogDirs accepts a replica's own directory, and refuses the unknown",
    async (t) => {
      const { name } = await createLog(t);
      const own = await logDirOf(t, name);
      await t.eachVersion(AlterReplicaLogDirs, async (version) => {
        await pinCases<Move[], number[]>(
          {
            nothing: [[], []],
            'no partition': [[[own, name]], []],
            'its own directory': [[[own, name, 0]], [0]],
            'an unknown directory': [[['/no/such/directory', name, 0]], [57]],
            'a relative path': [[['data', name, 0]], [57]],
            'a slash at the end': [[[`${own}/`, name, 0]], [57]],
            'an unknown partition': [[[own, name, 1]], [3]],
            'a negative partition': [[[own, name, -1]], [3]],
            'an unknown topic': [[[own, t.name('missing'), 0]], [3]],
            'both unknown': [[['/no/such/directory', t.name('missing'), 0]], [57]],
            'the longest name that can move': [[[own, t.name('long').padEnd(213, 'x'), 0]], [3]],
            'a longer name': [[[own, t.name('long').padEnd(214, 'x'), 0]], [17]],
            'a partition twice': [[[own, name, 0, 0]], [0]],
          },
          async (moves) => {
            const dirs = moves.map(([path, topic, ...partitions]) => ({
              path,
              topics: [{ name: topic, partitions }],
            }));
            const codesOf = ({ results }: { results: { partitions: { errorCode: number }[] }[] }): number[] =>
              results.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode));
            return codesOf(await t.call(AlterReplicaLogDirs, version, { dirs }, { view: codesOf }));
          },
        );
      });
      assert.equal(await logDirOf(t, name), own);
    },
    { needs: 'one node' },
  ),
];

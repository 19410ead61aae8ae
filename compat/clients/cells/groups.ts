import assert from 'node:assert/strict';
import type { Context } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import type { Program } from '../program.ts';
import type { Settings } from '../protocol/operations.ts';
import type { Cell } from './cell.ts';
import { read, send } from './messages.ts';
import { awaitCaughtUp, createTopic, PARTITIONS, stableAssignments } from './stored.ts';

/** Polls the members, which must find nothing to read, until they have equal shares of the partitions. */
export async function awaitBalance(
  t: Context,
  { group, groupProtocol }: Pick<Settings, 'group' | 'groupProtocol'>,
  members: Program[],
): Promise<number[][]> {
  const pollAndDescribe = async (): Promise<number[][]> => {
    const polled = await Promise.all(members.map((member) => member.call('poll')));
    assert.equal(polled.flat().length, 0, 'Committed records were read again');
    return stableAssignments(t, group, groupProtocol);
  };
  const share = PARTITIONS.length / members.length;
  return until(
    `a stable group of ${members.length}`,
    pollAndDescribe,
    (shares) => shares.length === members.length && shares.every(({ length }) => length === share),
  );
}

/** A second member joins and leaves. Each record is read once, by the member that the broker says has its partition. */
export function rebalance(groupProtocol: Settings['groupProtocol']): Cell {
  return async (t, first, second) => {
    const topic = await createTopic(t);
    const settings = { group: t.name('group'), topic: topic.name, groupProtocol };

    async function round(label: string, members: Program[]): Promise<void> {
      const assigned = await awaitBalance(t, settings, members);
      const shares = await read(members, await send(first, topic, label));
      assert.deepEqual(
        new Set(shares.map((share) => new Set(share.map(({ partition }) => partition)))),
        new Set(assigned.map((partitions) => new Set(partitions))),
      );
      await Promise.all(members.map((member) => member.call('commit')));
      await awaitCaughtUp(t, settings.group, topic);
    }

    await first.open(settings);
    await round('alone', [first]);
    await second.open(settings);
    await round('together', [first, second]);
    await second.close();
    await round('alone again', [first]);
  };
}

export const resume: Cell = async (t, first, second) => {
  const topic = await createTopic(t);
  const settings = { group: t.name('group'), topic: topic.name };
  await second.open();
  const early = await send(second, topic, 'early');
  await first.open(settings);
  await read([first], early);
  await first.call('commit');
  await first.close();
  await awaitCaughtUp(t, settings.group, topic);

  const late = await send(second, topic, 'late');
  await second.close();
  await second.open(settings);
  await read([second], late);
};

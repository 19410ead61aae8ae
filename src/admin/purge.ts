/**
 * Empties a topic by raising each partition's log start offset to its end, as DeleteRecords does (KIP-107). The topic
 * keeps its id, its settings, its offsets' numbering and its producers' state, so running clients carry on.
 *
 * An open transaction stays open. It loses the records that it has written to the topic so far, and keeps later ones.
 */
import { badOption } from '../config/argument-checks.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';

/** The log start offset of each partition. */
export type StartOffsets = ReadonlyMap<number, number>;

/** Returns the offset to which a group's commit must move, or undefined if it stays. */
export type CommitMove = (partition: number, committed: number) => number | undefined;

/** What a purge needs of a broker. `local/purge.ts` does it in this process, and `remote/purge.ts` over the wire. */
export interface PurgeSteps<Result> {
  /** Deletes the records whatever the topic's `cleanup.policy` is. */
  deleteAllRecords(): Promise<StartOffsets>;
  /** Applies `move` to every group's commits in the topic. */
  moveCommits(move: CommitMove): Promise<Result>;
}

/** Each step is safe to repeat, so another purge finishes one that was cut off. Throws UserError. */
export async function purge<Result>(topic: string, steps: PurgeSteps<Result>): Promise<Result> {
  if (isInternalTopic(topic))
    throw badOption(`Cannot purge ${topic}: it is an internal topic, and only the broker writes there.`);
  const starts = await steps.deleteAllRecords();
  // A consumer that starts at a commit below the log start offset applies `auto.offset.reset`. With `latest`, it would
  // skip the records that were written since the purge. A negative offset stands for no commit.
  return steps.moveCommits((partition, committed) => {
    const start = starts.get(partition) ?? 0;
    return committed >= 0 && committed < start ? start : undefined;
  });
}

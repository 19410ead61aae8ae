import type { Logger } from '../../../../host/logger.ts';
import type { StoredGroup } from '../stored.ts';
import type { Assignor } from './assignor.ts';
import { range } from './range.ts';
import { uniform } from './uniform.ts';

/** In the order in which Kafka breaks a tie between them. */
const BUILT_IN = [uniform, range];

/** Takes the names of Kafka's classes too. Any other names a Java plugin, which cannot run here. */
export function assignorsNamed(names: readonly string[], logger: Logger): Assignor[] {
  const known = names.flatMap((text) => {
    const short = /^org\.apache\.kafka\.coordinator\.group\.assignor\.(\w+)Assignor$/.exec(text)?.[1];
    const assignor = BUILT_IN.find(({ name }) => name === (short?.toLowerCase() ?? text));
    if (!assignor)
      logger.warn({ assignor: text }, 'Ignored an entry of group.consumer.assignors; use uniform or range');
    return assignor ?? [];
  });
  return known.length > 0 ? known : BUILT_IN;
}

/** The one that most members ask for, or else the first that the broker offers. */
export function preferredAssignor(group: StoredGroup, offered: readonly Assignor[]): Assignor {
  let winner = { assignor: offered[0] ?? uniform, votes: 0 };
  for (const assignor of BUILT_IN) {
    const votes = [...group.members.values()].filter((each) => each.serverAssignor === assignor.name).length;
    if (votes > winner.votes) winner = { assignor, votes };
  }
  return winner.assignor;
}

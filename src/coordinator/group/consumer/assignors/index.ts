import type { Logger } from '../../../../host/logger.ts';
import type { Assignor } from '../../modern/assignor.ts';
import type { ConsumerGroupState } from '../state.ts';
import { range } from './range.ts';
import { uniform } from './uniform.ts';

/** If two assignors get the same number of votes, Kafka picks the one that comes first in this list. */
const BUILT_IN = [uniform, range];

/**
 * Accepts short names and Kafka's class names. Any other name refers to a Java plugin, and is ignored with a warning.
 */
export function resolveAssignors(names: readonly string[], logger: Logger): Assignor[] {
  const known = names.flatMap((text) => {
    const short = /^org\.apache\.kafka\.coordinator\.group\.assignor\.(\w+)Assignor$/.exec(text)?.[1];
    const assignor = BUILT_IN.find(({ name }) => name === (short?.toLowerCase() ?? text));
    if (!assignor)
      logger.warn({ assignor: text }, 'Ignored an entry of group.consumer.assignors; use uniform or range');
    return assignor ?? [];
  });
  return known.length > 0 ? known : BUILT_IN;
}

/** Returns the assignor that most members ask for. If no member asks for one, it returns the broker's default. */
export function preferredAssignor(group: ConsumerGroupState, offered: readonly Assignor[]): Assignor {
  let winner = { assignor: offered[0] ?? uniform, votes: 0 };
  for (const assignor of BUILT_IN) {
    const votes = [...group.members.values()].filter((each) => each.serverAssignor === assignor.name).length;
    if (votes > winner.votes) winner = { assignor, votes };
  }
  return winner.assignor;
}

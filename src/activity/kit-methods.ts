/** The test kit's methods that read the activity. */
import { requireTopic } from '../admin/local/topics.ts';
import type { View } from '../cluster/view.ts';
import { required, wholeNumber, wrongType } from '../config/argument-checks.ts';
import type { Activity } from './activity.ts';
import { parseActivityFilter } from './filter.ts';
import type { ActivityKit } from './types.ts';

function requiredNumber(what: string, value: unknown): number {
  const number = wholeNumber(what, value, 0);
  if (number === undefined) throw wrongType(what, value, 'a whole number');
  return number;
}

/** `use` runs its argument after the kit's earlier calls have finished. */
export function activityMethods(
  activity: Activity,
  use: <T>(read: (view: View) => T) => Promise<T>,
): ActivityKit {
  return {
    async activity(given) {
      const filter = parseActivityFilter(given);
      return use(() => activity.entries(filter));
    },

    connections: () => use(() => activity.connections()),

    async writerOf(topic, partition, offset) {
      const name = required('The topic', topic);
      const [index, at] = [requiredNumber('The partition', partition), requiredNumber('The offset', offset)];
      return use((view) => activity.writerOf(requireTopic(name, view).name, index, at, view) ?? null);
    },
  };
}

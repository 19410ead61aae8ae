/** Users' names in the kit's messages. */
import type { View } from '../cluster/view.ts';
import { closestName, quote } from '../host/wording.ts';
import { UserError } from '../host/errors.ts';
import type { Topic } from '../metadata/image.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';

const MOST_LISTED = 10;
const MOST_REASONS = 3;

export function firstFew(reasons: Iterable<string>): string[] {
  const few = [];
  for (const reason of reasons) if (few.push(reason) === MOST_REASONS) break;
  return few;
}

export function partitionsPhrase({ name, partitions: { length } }: Topic): string {
  return `topic ${name} has ${length === 1 ? 'only partition 0' : `partitions 0 to ${length - 1}`}`;
}

/** The name that is closest to the wanted one comes first. */
export function namesSeen(wanted: string, names: readonly string[]): string {
  if (names.length === 0) return 'none';
  const listed = [...new Set([closestName(wanted, names) ?? [], names].flat())].slice(0, MOST_LISTED);
  const rest = names.length - listed.length;
  return listed.map(plain).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** In quotes only where it needs them. */
export function plain(name: string): string {
  return /^[\w.:-]{1,200}$/.test(name) ? name : quote(name);
}

export function absenceOf(name: string, { image }: View): string {
  const names = [...image.topics()].map((topic) => topic.name).filter((each) => !isInternalTopic(each));
  return `topic ${plain(name)} does not exist; topics seen: ${namesSeen(name, names)}`;
}

export function existingTopic(name: string, view: View): Topic {
  const topic = view.image.topic(name);
  if (topic) return topic;
  throw new UserError(
    'OTTLA_NO_TOPIC',
    `The ${absenceOf(name, view)}. To have it from the start, name it in the topics option.`,
  );
}

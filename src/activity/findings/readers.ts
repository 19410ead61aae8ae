/** Tells the detectors who reads each topic. */
import { describeGroup } from '../../admin/local/groups.ts';
import { isOwnCommand } from '../../client/client-ids.ts';
import { quote } from '../../host/wording.ts';
import type { Sources } from './finding.ts';

export interface Reader {
  /** The subject of a sentence, such as `Group "billing"`. */
  readonly name: string;
  readonly group: string | null;
  readonly clientId: string | null;
}

/** Returns the groups that subscribe to each topic, and after them the clients that fetch it or have recently done so. */
export function topicReaders({ activity, view }: Sources): Map<string, Reader[]> {
  const readers = new Map<string, Reader[]>();
  const add = (topic: string, reader: Reader): void => {
    const known = readers.get(topic) ?? [];
    if (known.push(reader) === 1) readers.set(topic, known);
  };
  for (const group of view.groupIds()) {
    const { subscribed = [], members = [] } = describeGroup(group, view) ?? {};
    if (!members[0]) continue;
    const reader = { name: `Group ${quote(group)}`, group, clientId: members[0].clientId };
    for (const topic of subscribed) add(topic, reader);
  }
  for (const { clientId, reads } of activity.connections()) {
    // A person who looks at a topic is no reader that its records were meant for.
    if (isOwnCommand(clientId)) continue;
    const reader = { name: clientId ? `Client ${quote(clientId)}` : 'A client', group: null, clientId };
    // A topic that a connection has fetched and that is missing now was deleted, so its name was right.
    for (const { topic } of reads) if (view.image.topic(topic)) add(topic, reader);
  }
  return readers;
}

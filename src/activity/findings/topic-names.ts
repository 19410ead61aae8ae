/** The finding about a topic that is read while the records go to one with nearly the same name. */
import { misspellingsAmong } from '../../admin/misspelling.ts';
import { quote } from '../../host/wording.ts';
import type { Topic } from '../../metadata/image.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Evidence, writerName } from './finding.ts';
import { topicReaders } from './readers.ts';

/** At most this many empty topics are compared with all the written ones. */
const MAX_EMPTY_TOPICS = 100;

/**
 * Two topics with near names may both be meant. So the topic that is read must never have had a record, its reader must not
 * read both, and one of the two must be missing or auto-created.
 */
export function* nearNamedTopics(evidence: Evidence): Generator<Finding> {
  const { activity, view, nowMs, firstOffset } = evidence;
  const readers = topicReaders(evidence);
  const isEmpty = (topic: Topic | undefined): boolean =>
    !topic ||
    (view.outages(topic).length === 0 && view.leaderReplicas(topic).every(({ log }) => log.endOffset === 0));
  const empty = [...readers.keys()].filter((name) => isEmpty(view.image.topic(name)));
  if (empty.length === 0) return;

  const writtenPartition = (topic: Topic): Partition | undefined =>
    view.leaderReplicas(topic).find((each) => each.log.endOffset > firstOffset(topic, each));
  const isAutoCreated = (name: string): boolean => activity.topicOrigin(name, view)?.how === 'auto-created';
  const nearNames = misspellingsAmong(
    [...view.image.topics()]
      .filter((topic) => !isInternalTopic(topic.name) && writtenPartition(topic))
      .map(({ name }) => name),
  );

  for (const read of empty.slice(-MAX_EMPTY_TOPICS)) {
    const [reader] = readers.get(read)!;
    const isMissing = !view.image.topic(read);
    const written = nearNames(read).find((name) => {
      const itsReaders = readers.get(name) ?? [];
      if (itsReaders.some((other) => other.name === reader!.name)) return false;
      return isMissing || isAutoCreated(read) || (isAutoCreated(name) && itsReaders.length === 0);
    });
    if (written === undefined) continue;
    const { index, log } = writtenPartition(view.image.topic(written)!)!;
    const writer = activity.writerOf(written, index, log.endOffset - 1, view);
    const unplanned = [read, written].filter(isAutoCreated).map(quote).join(' and ');
    yield createFinding({
      code: 'near-named-topic',
      evidence:
        `${reader!.name} reads topic ${quote(read)}, which ${isMissing ? 'does not exist' : 'has never had a record'}, ` +
        `while ${writer ? `${writerName(writer)} wrote to` : 'the records are in'} topic ${quote(written)}.` +
        (unplanned && ` The broker auto-created ${unplanned}.`),
      fix: 'Correct the name that is misspelt. If both topics are meant, create them before they are used.',
      topics: [read, written],
      group: reader!.group,
      clientId: reader!.clientId,
      time: writer?.lastTime ?? nowMs,
    });
  }
}

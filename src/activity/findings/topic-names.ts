/** The finding about a topic that is read while the records go to one with nearly the same name. */
import { misspellingsAmong } from '../../admin/misspelling.ts';
import { isOwnCommand } from '../../client/client-ids.ts';
import type { View } from '../../cluster/view.ts';
import { quote } from '../../host/wording.ts';
import type { Topic } from '../../metadata/image.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import type { ActivityEntry, Finding } from '../types.ts';
import { createFinding, type Sources, writerName } from './finding.ts';
import { type Reader, topicReaders } from './readers.ts';

/** At most this many empty topics, and as many missing ones, are compared with all the others. */
const MAX_EMPTY_TOPICS = 100;
const FIX = 'Correct the name that is misspelt. If both topics are meant, create them before they are used.';

type Readers = ReadonlyMap<string, readonly Reader[]>;

const isEmpty = (topic: Topic | undefined, view: View): boolean =>
  !topic ||
  (view.outages(topic).length === 0 && view.leaderReplicas(topic).every(({ log }) => log.endOffset === 0));

/**
 * Two topics with near names may both be meant. So the topic that is read must never have had a record, the one that is
 * written must have no reader, and one of the two must be missing or auto-created.
 */
function* emptyNamesakes(evidence: Sources, readers: Readers): Generator<Finding> {
  const { activity, view, nowMs, firstOffset } = evidence;
  const empty = [...readers.keys()].filter((name) => isEmpty(view.image.topic(name), view));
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
    const written = nearNames(read).find(
      (name) => !readers.has(name) && (isMissing || isAutoCreated(read) || isAutoCreated(name)),
    );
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
      fix: FIX,
      topics: [read, written],
      group: reader!.group,
      clientId: reader!.clientId,
      time: writer?.lastTime ?? nowMs,
    });
  }
}

/**
 * Without auto-creation, a client with a misspelt name gets no further than Metadata, which does not show whether it reads
 * or writes. So the topic with the near name must lack one of the two: a reader for its records, or records for its reader.
 */
function* missingNamesakes({ activity, view, firstOffset }: Sources, readers: Readers): Generator<Finding> {
  const asked = new Map<string, ActivityEntry>();
  for (const entry of activity.entries({ errorsOnly: true })) {
    const { api, error, isInjected, clientId, topics } = entry;
    if (api !== 'Metadata' || error !== 'UNKNOWN_TOPIC_OR_PARTITION' || isInjected || isOwnCommand(clientId))
      continue;
    for (const name of topics) if (!view.image.topic(name) && !readers.has(name)) asked.set(name, entry);
  }
  if (asked.size === 0) return;
  const lacksOneEnd = (topic: Topic): boolean =>
    readers.has(topic.name)
      ? isEmpty(topic, view)
      : view.leaderReplicas(topic).some((each) => each.log.endOffset > firstOffset(topic, each));
  const nearNames = misspellingsAmong(
    [...view.image.topics()]
      .filter((topic) => !isInternalTopic(topic.name) && lacksOneEnd(topic))
      .map(({ name }) => name),
  );
  for (const [name, { clientId, time }] of [...asked].slice(-MAX_EMPTY_TOPICS)) {
    const [near] = nearNames(name);
    if (near === undefined) continue;
    const isRead = readers.has(near);
    const state = isRead ? 'is read, and has never had a record' : 'has records that nobody reads';
    yield createFinding({
      code: 'near-named-topic',
      evidence: `${clientId ? `Client ${quote(clientId)}` : 'A client'} asked for topic ${quote(name)}, which does not exist, while topic ${quote(near)} ${state}.`,
      fix: FIX,
      topics: isRead ? [near, name] : [name, near],
      clientId,
      time,
    });
  }
}

export function* nearNamedTopics(evidence: Sources): Generator<Finding> {
  const readers = topicReaders(evidence);
  yield* emptyNamesakes(evidence, readers);
  yield* missingNamesakes(evidence, readers);
}

/**
 * Detects a group that seems to read the wrong topic, and finds the topic that it was meant to read. Such a
 * group has nothing to commit, so it would be 'caught-up' at once, and a test that expects no output would
 * pass without having tested anything.
 */
import type { View } from '../cluster/view.ts';
import { closestName } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { misspellingsAmong } from '../admin/misspelling.ts';
import { listNames } from '../admin/names.ts';
import { OffsetBaseline } from './offset-baseline.ts';

function hasRecordsSince(baseline: OffsetBaseline, topic: Topic, view: View): boolean {
  return view.leaderReplicas(topic).some((each) => each.highWatermark > baseline.startOffset(topic, each));
}

/** The words with which a timeout names a mismatch. Each argument is a topic's name, or a list of names. */
export const mismatchWords = (read: string, written: string): string =>
  `reads ${read}, where nothing was written, and not ${written}, where records were`;

/** A broker may run for weeks while topics come and go, so only the newest names are kept. */
const MAX_NAMES = 1000;

function remember(names: Set<string>, name: string): void {
  names.delete(name);
  names.add(name);
  if (names.size > MAX_NAMES) names.delete(names.values().next().value!);
}

export class TopicMismatchDetector {
  /**
   * The log end offsets at the broker's start, or at the last `clear()` or `restore()`. Earlier records belong to
   * another test.
   */
  readonly #testStart = new OffsetBaseline();
  /** The topics that the test kit's `produce` has written to in the current test. */
  readonly #produced = new Set<string>();
  /** The topics that were auto-created by their first use, and not created explicitly. */
  readonly #autoCreated = new Set<string>();

  beginTest(view: View): void {
    this.#testStart.moveToLogEnds(view);
    this.#produced.clear();
  }

  /**
   * Notes a call of the test kit's `produce`. Call this before the records are stored, while a new topic is still
   * missing.
   */
  onProduce(name: string, view: View): void {
    if (!view.image.topic(name)) this.onAutoCreate(name);
    remember(this.#produced, name);
  }

  onAutoCreate(name: string): void {
    remember(this.#autoCreated, name);
  }

  /**
   * Returns a clause that explains the suspected mismatch, or undefined if there is none. `read` lists the
   * topics of this group, and `readByAnyone` returns the topics of all groups.
   */
  find(
    group: string,
    read: readonly string[],
    readByAnyone: () => Set<string>,
    view: View,
  ): string | undefined {
    const isWritten = (name: string): boolean => {
      const topic = view.image.topic(name);
      return topic !== undefined && hasRecordsSince(this.#testStart, topic, view);
    };
    const idle = [...new Set(read)].filter((name) => !isWritten(name));
    if (idle.length === 0) return undefined;
    const others = [...view.image.topics()]
      .map(({ name }) => name)
      .filter((name) => !isInternalTopic(name) && !read.includes(name) && isWritten(name));
    if (others.length === 0) return undefined;
    const clause = (empty: string[], written: string[], fix: string): string =>
      `group ${group} ${mismatchWords(listNames(written[0]!, empty), listNames(empty[0]!, written))}; correct the topic's name, or ${fix}`;

    const readByAnyGroup = readByAnyone();
    const unread = others.filter((name) => !readByAnyGroup.has(name));
    const hasInput = read.some(isWritten);

    // First case: the group reads an empty topic, a topic with nearly the same name has records, and one of
    // the two was never created explicitly. The mistake may be in the app or in the test.
    const unplanned = idle.filter((name) => this.#isUnplanned(name, view));
    const unreadAutoCreated = unread.filter((name) => this.#autoCreated.has(name));
    for (const name of idle) {
      const [intended] = misspellingsAmong(unplanned.includes(name) ? others : unreadAutoCreated)(name);
      if (intended) return clause([name], [intended], 'name both in the topics option');
    }

    // Second case: the group has had nothing at all to read, and records went to a topic that no group reads.
    if (hasInput) return undefined;
    // If another group reads a topic that has new records, that group's app may have written its results to a topic
    // that no group reads. Records in an unread topic are then no sign of a mistake.
    const mayBeOutput = unread.length < others.length;
    const isSuspect = (name: string): boolean =>
      this.#produced.has(name) ||
      (!mayBeOutput && (unplanned.length === idle.length || closestName(name, idle) !== undefined));
    const suspects = unread.filter(isSuspect);
    return suspects.length > 0
      ? clause(idle, suspects, "wait for 'consuming' if it is to read nothing")
      : undefined;
  }

  /** Whether the topic is missing, or was auto-created and has never had a record. */
  #isUnplanned(name: string, view: View): boolean {
    const topic = view.image.topic(name);
    if (!topic) return true;
    return this.#autoCreated.has(name) && view.leaderReplicas(topic).every(({ log }) => log.endOffset === 0);
  }
}

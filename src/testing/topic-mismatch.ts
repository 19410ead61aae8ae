/**
 * A group that reads the wrong topic has nothing to commit, so it would be 'caught-up' at once, and a test that nothing
 * happens would pass without having tested anything. This finds the topic that the group was meant to read.
 */
import type { View } from '../broker/view.ts';
import { closestName } from '../config/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { namesSeen } from './names.ts';
import { Horizon } from './records.ts';

function hasRecordsSince(horizon: Horizon, topic: Topic, view: View): boolean {
  return view.partitionsOf(topic).some((each) => each.highWatermark > horizon.of(topic, each));
}

export class TopicMismatches {
  /** What was there at the start, at `clear()` or at `restore()` is no part of the present test. */
  readonly #testStart = new Horizon();
  /** The topics that the kit's `produce` has written to since then. */
  readonly #produced = new Set<string>();
  /** The topics that were created by a client's first use, and not by the test. */
  readonly #autoCreated = new Set<string>();

  beginTest(view: View): void {
    this.#testStart.moveToEnds(view);
    this.#produced.clear();
  }

  produced(name: string): void {
    this.#produced.add(name);
  }

  autoCreated(name: string): void {
    this.#autoCreated.add(name);
  }

  /** A clause for a message, or undefined. `readByAnyone` gives the topics of all groups. */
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
      `group ${group} reads ${namesSeen(written[0]!, empty)}, where nothing was written, and not ${namesSeen(empty[0]!, written)}, where records were; correct the topic's name, or ${fix}`;

    // A topic that nobody created on purpose or has ever written to, beside one of nearly the same name.
    const unplanned = idle.filter((name) => this.#isUnplanned(name, view));
    for (const name of unplanned) {
      const meant = closestName(name, others);
      if (meant) return clause([name], [meant], 'name both in the topics option');
    }

    // The group has had nothing at all to read, and the test's records went where no group reads.
    if (read.some(isWritten)) return undefined;
    const taken = readByAnyone();
    const unread = others.filter(
      (name) => !taken.has(name) && (this.#produced.has(name) || unplanned.length === idle.length),
    );
    return unread.length > 0
      ? clause(idle, unread, "wait for 'consuming' if it is to read nothing")
      : undefined;
  }

  #isUnplanned(name: string, view: View): boolean {
    const topic = view.image.topic(name);
    if (!topic) return true;
    return this.#autoCreated.has(name) && view.partitionsOf(topic).every(({ log }) => log.endOffset === 0);
  }
}

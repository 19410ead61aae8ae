/**
 * A group that reads the wrong topic has nothing to commit, so it would be 'caught-up' at once, and a test that nothing
 * happens would pass without having tested anything. This finds the topic that the group was meant to read.
 */
import type { View } from '../cluster/view.ts';
import { closestName, editDistance } from '../host/wording.ts';
import type { Topic } from '../metadata/image.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { listNames } from '../admin/names.ts';
import { Horizon } from './records.ts';

function hasRecordsSince(horizon: Horizon, topic: Topic, view: View): boolean {
  return view.partitionsOf(topic).some((each) => each.highWatermark > horizon.of(topic, each));
}

/**
 * Whether two names differ as by a slip of the hand: in letter case, in separators, or by one letter of a word. Topics
 * that belong together differ by more, or in a short tag or a number: `orders-eu` and `orders-us`, `stage1` and `stage2`.
 */
function isMisspelt(name: string, other: string): boolean {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const [words, otherWords] = [wordsOf(name), wordsOf(other)];
  const [text, otherText] = [words.join(''), otherWords.join('')];
  if (text === otherText) return true;
  const tagsOf = (all: string[]): string => all.filter((word) => !/^[a-z]{3}/.test(word)).join();
  if (tagsOf(words) !== tagsOf(otherWords) || Math.abs(text.length - otherText.length) > 1) return false;
  return editDistance(text, otherText) === 1;
}

export class TopicMismatches {
  /** What was there at the start, at `clear()` or at `restore()` is no part of the present test. */
  readonly #testStart = new Horizon();
  /** The topics that the kit's `produce` has written to since then. */
  readonly #produced = new Set<string>();
  /** The topics that were created by their first use, and not on purpose. */
  readonly #autoCreated = new Set<string>();

  beginTest(view: View): void {
    this.#testStart.moveToEnds(view);
    this.#produced.clear();
  }

  /** Call it before the records are stored. */
  produced(name: string, view: View): void {
    if (!view.image.topic(name)) this.autoCreated(name);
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
      `group ${group} reads ${listNames(written[0]!, empty)}, where nothing was written, and not ${listNames(empty[0]!, written)}, where records were; correct the topic's name, or ${fix}`;

    const taken = readByAnyone();
    const unread = others.filter((name) => !taken.has(name));
    const hasInput = read.some(isWritten);

    // A name that nobody chose on purpose, beside nearly the same name. The mistake may be the app's or the test's.
    const unplanned = idle.filter((name) => this.#isUnplanned(name, view));
    const strays = unread.filter((name) => this.#autoCreated.has(name));
    for (const name of idle) {
      const meant = (unplanned.includes(name) ? others : strays).find((other) => isMisspelt(name, other));
      if (meant) return clause([name], [meant], 'name both in the topics option');
    }

    // The group has had nothing at all to read, and the test's records went where no group reads.
    if (hasInput) return undefined;
    // Once some group has had records, what a client wrote elsewhere may be that group's output.
    const mayBeOutput = unread.length < others.length;
    const isSuspect = (name: string): boolean =>
      this.#produced.has(name) ||
      (!mayBeOutput && (unplanned.length === idle.length || closestName(name, idle) !== undefined));
    const suspects = unread.filter(isSuspect);
    return suspects.length > 0
      ? clause(idle, suspects, "wait for 'consuming' if it is to read nothing")
      : undefined;
  }

  #isUnplanned(name: string, view: View): boolean {
    const topic = view.image.topic(name);
    if (!topic) return true;
    return this.#autoCreated.has(name) && view.partitionsOf(topic).every(({ log }) => log.endOffset === 0);
  }
}

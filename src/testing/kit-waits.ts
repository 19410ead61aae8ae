/** The broker's side of `records`, `waitForRecords`, `waitForGroup` and `offsets`, for the test kit and for its HTTP routes. */
import { isDeepStrictEqual } from 'node:util';
import { requireTopic } from '../admin/local/topics.ts';
import { throwOnOutage, type View } from '../cluster/view.ts';
import { Lazy } from '../host/lazy.ts';
import type { GroupWaitArguments, RecordsWaitArguments } from './arguments.ts';
import { type Evidence, explainGroupTimeout, explainRecordsTimeout } from './explanations.ts';
import {
  collectRecords,
  type PageConverter,
  type RecordFeed,
  type ReturnedRecord,
  waitForMatches,
} from './matching-records.ts';
import { type RecordCursor, type RecordPage, readPage } from './record-pages.ts';
import type { ServiceUnderTest } from './service-under-test.ts';
import { type Awaited, withCauses } from './timeout-causes.ts';
import type { TopicMismatchDetector } from './topic-mismatch.ts';
import type { GroupOffset } from './types.ts';
import type { Encoding } from './user-records.ts';
import { createTimeoutError, timedOut, type Waits } from './waits.ts';

const GROUP_PROGRESS = new Lazy(async () => (await import('./group-progress.ts')).GroupProgress);

const explanation = (view: View | undefined, clauses: (view: View) => Iterable<string>): string =>
  view ? [...clauses(view)].join('; ') : 'the broker is restarting';

/** A wait that is given a `signal` ends as soon as the signal aborts, and rejects with its reason. */
export class KitWaits {
  readonly #underTest: ServiceUnderTest;
  readonly #waits: Waits;
  readonly #evidence: Evidence;

  constructor(
    underTest: ServiceUnderTest,
    waits: Waits,
    { mismatches, ...evidence }: Omit<Evidence, 'groupProgress'> & { mismatches: TopicMismatchDetector },
  ) {
    this.#underTest = underTest;
    this.#waits = waits;
    const { activity, baseline } = evidence;
    this.#evidence = {
      ...evidence,
      groupProgress: (groupId, view) =>
        new GROUP_PROGRESS.value!(groupId, view, {
          groups: activity.groups,
          baseline,
          mismatches,
          recheck: waits.changed,
        }),
    };
  }

  /** Resolves once the test kit's earlier calls have finished, such as a `clear()` that was not awaited. */
  afterEarlierCalls(): Promise<void> {
    return this.#underTest.use(() => {});
  }

  /** Returns all the records of a topic. No other call of the test kit runs between their pages. */
  records<Returned extends ReturnedRecord>(
    topic: string,
    encoding: Encoding,
    converter: PageConverter<Returned>,
  ): Promise<Returned[]> {
    return this.#underTest.use((_, view) =>
      collectRecords((cursor) => this.#page(topic, encoding, cursor, view), converter),
    );
  }

  /** Returns the next page at once, even if it is empty. Rejects as `records` does. */
  page(topic: string, encoding: Encoding, cursor: RecordCursor | undefined): Promise<RecordPage> {
    return this.#underTest.use((_, view) => this.#page(topic, encoding, cursor, view));
  }

  feed(name: string, encoding: Encoding, signal?: AbortSignal): RecordFeed {
    const pageWithNews = (cursor: RecordCursor | undefined, view: View): RecordPage | undefined => {
      const topic = view.image.topic(name);
      const page = topic && readPage(topic, view, this.#evidence.baseline, encoding, cursor);
      return isDeepStrictEqual(page?.cursor, cursor) && page?.restarted.length === 0 ? undefined : page;
    };
    return {
      next: (cursor, timeoutMs) =>
        this.#waits.until(
          (view) => pageWithNews(cursor, view),
          timeoutMs,
          () => undefined,
          signal,
        ),
      explain: async (progress) => {
        await GROUP_PROGRESS.load();
        this.#underTest.checkOpen();
        const said = explanation(this.#underTest.view, (view) =>
          explainRecordsTimeout(name, progress, view, this.#evidence),
        );
        return this.#withCauses(said, { topic: name });
      },
      closed: this.#waits.closed,
    };
  }

  async forRecords<Returned extends ReturnedRecord>(
    wait: RecordsWaitArguments,
    converter: PageConverter<Returned>,
    signal?: AbortSignal,
  ): Promise<Returned[]> {
    const failure = createTimeoutError();
    await this.afterEarlierCalls();
    return waitForMatches(this.feed(wait.topic, wait.encoding, signal), wait, converter, failure);
  }

  async forGroup(wait: GroupWaitArguments, signal?: AbortSignal): Promise<void> {
    const { groupId, timeoutMs } = wait;
    const failure = createTimeoutError();
    await this.#underTest.use(() => GROUP_PROGRESS.load());
    const outcome = await this.#evidence.activity.groups.consumers.duringWait(() =>
      this.#waits.until(
        (view) => this.#evidence.groupProgress(groupId, view).unmetConditions(wait).next().done || undefined,
        timeoutMs,
        (view) => explanation(view, (each) => explainGroupTimeout(groupId, wait, each, this.#evidence)),
        signal,
      ),
    );
    if (outcome === true) return;
    throw timedOut(failure, timeoutMs, await this.#withCauses(outcome, { group: groupId }));
  }

  offsets(groupId: string): Promise<GroupOffset[]> {
    return this.#underTest.use(async (_, view) => {
      await GROUP_PROGRESS.load();
      return this.#evidence.groupProgress(groupId, view).offsets();
    });
  }

  #withCauses(said: string, awaited: Awaited): Promise<string> {
    return withCauses(said, awaited, () => this.#underTest.view, this.#evidence);
  }

  #page(name: string, encoding: Encoding, cursor: RecordCursor | undefined, view: View): RecordPage {
    const topic = requireTopic(name, view);
    throwOnOutage(view.outages(topic));
    return readPage(topic, view, this.#evidence.baseline, encoding, cursor);
  }
}

/**
 * Builds the test kit that `startBroker` and `startCluster` return. This file checks the arguments of the
 * kit's methods, and connects the kit's parts.
 */
import { activityMethods } from '../activity/kit-methods.ts';
import { allNodeAddresses } from '../cluster/service.ts';
import { throwOnOutage, type View } from '../cluster/view.ts';
import { formatAddress } from '../config/listeners.ts';
import {
  badOption,
  oneOf,
  optional,
  readOptionsArgument,
  required,
  wholeNumber,
  wrongType,
} from '../config/argument-checks.ts';
import { certificatesToTrust } from '../config/security/trust.ts';
import { ConsumerTracker } from './consumer-tracker.ts';
import { type Encoding, ENCODINGS, parseRecords, type DecodedRecord } from './user-records.ts';
import { Faults } from './faults.ts';
import { GroupProgress } from './group-progress.ts';
import { MatchingRecords } from './matching-records.ts';
import { evictMembers } from '../admin/local/groups.ts';
import { requireTopic } from '../admin/local/topics.ts';
import { createObserver } from './observer.ts';
import { appendRecords } from '../admin/local/produce.ts';
import { OffsetBaseline } from './offset-baseline.ts';
import { DataSnapshot } from './snapshot.ts';
import { type KitOptions, ServiceUnderTest } from './service-under-test.ts';
import { runDueWork, compact } from './time.ts';
import { TopicMismatchDetector } from './topic-mismatch.ts';
import type { TestKit } from './types.ts';
import {
  type Condition,
  DEFAULT_TIMEOUT_MS,
  firstFew,
  waitForSocketCloses,
  createTimeoutError,
  Waits,
} from './waits.ts';

/** The limit for the sum of all `advanceTime` calls, which is a thousand years. */
const MAX_SHIFT_MS = 1000 * 365 * 24 * 3_600_000;

interface BrokerWithKit extends TestKit {
  readonly brokers: string[];
  readonly ca: string;
  readonly url: string;
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

const parseEncoding = (value: unknown): Encoding => oneOf('The encoding option', value, ENCODINGS) ?? 'utf8';

/** Starts the broker or the cluster. The test kit's methods do not use `this`, so users can destructure them. */
export async function startWithKit(
  options: KitOptions,
): Promise<{ kit: BrokerWithKit; underTest: ServiceUnderTest }> {
  const consumers: ConsumerTracker = new ConsumerTracker(() => underTest.view);
  const baseline = new OffsetBaseline();
  const mismatches = new TopicMismatchDetector();
  const faults: Faults = new Faults((node) => underTest.isUp(node));
  const waits: Waits = new Waits(() => (underTest.checkOpen(), underTest.view));
  const observer = createObserver(consumers, mismatches, waits.changed);
  const underTest: ServiceUnderTest = new ServiceUnderTest(
    options,
    {
      observers: [(request) => underTest.activity.observer(request), observer],
      interceptor: faults.interceptor,
    },
    waits.changed,
  );
  const addresses = allNodeAddresses(await underTest.start());
  mismatches.beginTest(underTest.view!);

  const groupProgress = (groupId: string, view: View): GroupProgress =>
    new GroupProgress(groupId, view, consumers, baseline, mismatches);

  async function wait<T>(
    check: Condition<T>['check'],
    reasons: (view: View) => string[],
    timeout: unknown,
  ): Promise<T> {
    const timeoutMs =
      timeout === Infinity
        ? Infinity
        : (wholeNumber('The timeoutMs option', timeout, 0) ?? DEFAULT_TIMEOUT_MS);
    const failure = createTimeoutError();
    const explain = (view: View): string => [...reasons(view), ...faults.describeActive()].join('; ');
    // The wait begins after the test kit's earlier calls have finished, such as a clear() that was not awaited.
    await underTest.use(() => {});
    return waits.until({ check, explain }, timeoutMs, failure);
  }

  async function records(topic: unknown, given: unknown): Promise<DecodedRecord[]> {
    const name = required('The topic', topic);
    const all = new MatchingRecords(
      name,
      parseEncoding(readOptionsArgument('records', given, ['encoding']).encoding),
      baseline,
    );
    return underTest.use((_, view) => {
      throwOnOutage(view.outages(requireTopic(name, view)));
      return all.matchesIfAtLeast(0, view) ?? [];
    });
  }

  async function waitForRecords(topic: unknown, given: unknown): Promise<DecodedRecord[]> {
    const { where, ...fields } = readOptionsArgument('waitForRecords', given, [
      'count',
      'where',
      'timeoutMs',
      'encoding',
    ]);
    if (where !== undefined && typeof where !== 'function')
      throw wrongType('The where option', where, 'a function of a record');
    const count = wholeNumber('The count option', fields.count, 0) ?? 1;
    const name = required('The topic', topic);
    const matching = new MatchingRecords(
      name,
      parseEncoding(fields.encoding),
      baseline,
      where as (() => unknown) | undefined,
    );
    function* likelyCauses(view: View): Generator<string> {
      for (const groupId of view.groupIds()) yield* groupProgress(groupId, view).likelyCauses();
    }
    return wait(
      (view) => matching.matchesIfAtLeast(count, view),
      (view) => [...matching.unmetConditions(count, view), ...firstFew(likelyCauses(view))],
      fields.timeoutMs,
    );
  }

  const close = (): Promise<void> => underTest.close();

  const kit: BrokerWithKit = {
    brokers: addresses.map(([first]) => formatAddress(first!.host, first!.port)),
    ca: certificatesToTrust(underTest.config),
    url: '',
    close,
    [Symbol.asyncDispose]: close,
    ...activityMethods(underTest.activity, (read) => underTest.use((_, view) => read(view))),
    records: records as TestKit['records'],
    waitForRecords: waitForRecords as TestKit['waitForRecords'],

    async produce(topic, given) {
      const name = required('The topic', topic);
      const newRecords = parseRecords(given, name);
      return underTest.use(async (_, view) => {
        // A consumer may have just been killed, so let the broker notice its closed sockets first. Otherwise the
        // consumer's waiting Fetch could get these records. The broker would then assume that the consumer is
        // processing them, and would keep it in its group.
        await waitForSocketCloses();
        mismatches.onProduce(name, view);
        return appendRecords(view, name, newRecords);
      });
    },

    async waitForGroup(groupId, given) {
      required('The group id', groupId);
      const fields = readOptionsArgument('waitForGroup', given, ['until', 'members', 'timeoutMs']);
      const until = oneOf('The until option', fields.until, ['consuming', 'caught-up']);
      const members = wholeNumber('The members option', fields.members, until === 'caught-up' ? 0 : 1);
      const unmetConditions = (view: View): Generator<string> =>
        groupProgress(groupId, view).unmetConditions({ until, members });
      await wait(
        (view) => unmetConditions(view).next().done || undefined,
        (view) => [
          ...firstFew(unmetConditions(view)),
          ...groupProgress(groupId, view).disconnectedMemberHints(),
        ],
        fields.timeoutMs,
      );
    },

    async offsets(groupId) {
      required('The group id', groupId);
      return underTest.use((_, view) => groupProgress(groupId, view).offsets());
    },

    async evict(groupId) {
      required('The group id', groupId);
      return underTest
        .use(async (_, view) => {
          await waitForSocketCloses();
          return evictMembers(groupId, view);
        })
        .finally(waits.changed);
    },

    async clear(...[topic]: unknown[]) {
      // clear() takes no argument, but only a string is refused, because `beforeEach(broker.clear)` passes the test
      // runner's context as an argument.
      if (typeof topic === 'string') throw badOption('clear() is for all topics; leave out the name.');
      faults.clear();
      await underTest.change((_, view) => {
        baseline.moveToLogEnds(view);
        underTest.activity.clear();
        mismatches.beginTest(view);
      });
    },

    snapshot: () => underTest.snapshot(),

    async restore(snapshot) {
      const checked = DataSnapshot.from('The snapshot', snapshot, 'what `await broker.snapshot()` gave');
      await underTest.restore(
        checked,
        () => {
          faults.clear();
          baseline.reset();
          consumers.clearHistory();
        },
        (view) => mismatches.beginTest(view),
      );
    },

    inject(fault) {
      underTest.checkOpen();
      return faults.add(fault);
    },

    async advanceTime(ms) {
      const shiftMs = wholeNumber('The time to advance by', ms, 0);
      if (shiftMs === undefined) throw wrongType('The time to advance by', ms, 'a number of milliseconds');
      await underTest.change(async (service, view) => {
        if (underTest.clock.shiftMs + shiftMs > MAX_SHIFT_MS)
          throw badOption(`advanceTime can add at most ${MAX_SHIFT_MS} ms in total; pass a smaller time.`);
        underTest.clock.shiftMs += shiftMs;
        await runDueWork(service, view);
      });
    },

    async compact(topic) {
      const name = required('The topic', topic);
      await underTest.change((service, view) => compact(service, view, name));
    },

    async restart(given) {
      const { crash } = readOptionsArgument('restart', given, ['crash']);
      await underTest.restart(optional('The crash option', crash, 'boolean') ?? false);
    },
  };
  return { kit, underTest };
}

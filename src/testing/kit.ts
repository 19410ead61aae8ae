/** What `startBroker` and `startCluster` give. This file checks the kit's arguments, and joins its parts. */
import { addressesOf } from '../cluster/service.ts';
import { refuseOutages, type View } from '../cluster/view.ts';
import type { LibraryOptions } from '../config/library-options.ts';
import { formatAddress } from '../config/listeners.ts';
import { badOption, oneOf, optional, optionsOf, required, wholeNumber, wrongType } from '../config/shapes.ts';
import { certificatesToTrust } from '../config/security/trust.ts';
import { Consumers } from './consumers.ts';
import { type Encoding, ENCODINGS, messagesOf, type ShownRecord } from './contents.ts';
import { Faults } from './faults.ts';
import { GroupProgress } from './group-progress.ts';
import { MatchingRecords } from './matching-records.ts';
import { evictMembers } from '../admin/local/groups.ts';
import { requireTopic } from '../admin/local/topics.ts';
import { createObserver } from './observer.ts';
import { appendRecords } from '../admin/produce.ts';
import { Horizon } from './records.ts';
import { DataSnapshot } from './snapshot.ts';
import { Subject } from './service-under-test.ts';
import { catchUp, compact } from './time.ts';
import { TopicMismatches } from './topic-mismatch.ts';
import type { TestKit } from './types.ts';
import {
  type Condition,
  DEFAULT_TIMEOUT_MS,
  firstFew,
  letClosesArrive,
  timeoutHere,
  Waits,
} from './waits.ts';

/** A thousand years. */
const LONGEST_SHIFT_MS = 1000 * 365 * 24 * 3_600_000;

interface BrokerWithKit extends TestKit {
  readonly brokers: string[];
  readonly ca: string;
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

const encodingOf = (value: unknown): Encoding => oneOf('The encoding option', value, ENCODINGS) ?? 'utf8';

/** The kit's methods need no `this`, so they can be destructured. */
export async function startWithKit(
  options: LibraryOptions,
): Promise<{ kit: BrokerWithKit; subject: Subject }> {
  const consumers: Consumers = new Consumers(() => subject.view);
  const horizon = new Horizon();
  const mismatches = new TopicMismatches();
  const faults: Faults = new Faults((node) => subject.isUp(node));
  const waits: Waits = new Waits(() => (subject.checkOpen(), subject.view));
  const observer = createObserver(consumers, mismatches, waits.changed);
  const subject: Subject = new Subject(
    options,
    { observers: [observer], interceptor: faults.interceptor },
    waits.changed,
  );
  const addresses = addressesOf(await subject.start());
  mismatches.beginTest(subject.view!);

  const progressOf = (groupId: string, view: View): GroupProgress =>
    new GroupProgress(groupId, view, consumers, horizon, mismatches);

  async function wait<T>(
    check: Condition<T>['check'],
    reasons: (view: View) => string[],
    timeout: unknown,
  ): Promise<T> {
    const timeoutMs =
      timeout === Infinity
        ? Infinity
        : (wholeNumber('The timeoutMs option', timeout, 0) ?? DEFAULT_TIMEOUT_MS);
    const failure = timeoutHere();
    const explain = (view: View): string => [...reasons(view), ...faults.inForce()].join('; ');
    // After the calls that came before it, such as a clear() that was not awaited.
    await subject.use(() => {});
    return waits.until({ check, explain }, timeoutMs, failure);
  }

  async function records(topic: unknown, given: unknown): Promise<ShownRecord[]> {
    const name = required('The topic', topic);
    const all = new MatchingRecords(
      name,
      encodingOf(optionsOf('records', given, ['encoding']).encoding),
      horizon,
    );
    return subject.use((_, view) => {
      refuseOutages(view.outages(requireTopic(name, view)));
      return all.atLeast(0, view) ?? [];
    });
  }

  async function waitForRecords(topic: unknown, given: unknown): Promise<ShownRecord[]> {
    const { where, ...fields } = optionsOf('waitForRecords', given, [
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
      encodingOf(fields.encoding),
      horizon,
      where as (() => unknown) | undefined,
    );
    function* suspicions(view: View): Generator<string> {
      for (const groupId of view.groupIds()) yield* progressOf(groupId, view).suspicions();
    }
    return wait(
      (view) => matching.atLeast(count, view),
      (view) => [...matching.shortfalls(count, view), ...firstFew(suspicions(view))],
      fields.timeoutMs,
    );
  }

  const close = (): Promise<void> => subject.close();

  const kit: BrokerWithKit = {
    brokers: addresses.map(([first]) => formatAddress(first!.host, first!.port)),
    ca: certificatesToTrust(subject.config),
    close,
    [Symbol.asyncDispose]: close,
    records: records as TestKit['records'],
    waitForRecords: waitForRecords as TestKit['waitForRecords'],

    async produce(topic, given) {
      const name = required('The topic', topic);
      const messages = messagesOf(given, name);
      return subject.use(async (_, view) => {
        // Records that went to the fetch of a consumer that was just killed would count as in its hands.
        await letClosesArrive();
        mismatches.produced(name, view);
        return appendRecords(view, name, messages);
      });
    },

    async waitForGroup(groupId, given) {
      required('The group id', groupId);
      const fields = optionsOf('waitForGroup', given, ['until', 'members', 'timeoutMs']);
      const until = oneOf('The until option', fields.until, ['consuming', 'caught-up']);
      const members = wholeNumber('The members option', fields.members, until === 'caught-up' ? 0 : 1);
      const shortfalls = (view: View): Generator<string> =>
        progressOf(groupId, view).shortfalls({ until, members });
      await wait(
        (view) => shortfalls(view).next().done || undefined,
        (view) => [...firstFew(shortfalls(view)), ...progressOf(groupId, view).absences()],
        fields.timeoutMs,
      );
    },

    async offsets(groupId) {
      required('The group id', groupId);
      return subject.use((_, view) => progressOf(groupId, view).offsets());
    },

    async evict(groupId) {
      required('The group id', groupId);
      return subject
        .use(async (_, view) => {
          await letClosesArrive();
          return evictMembers(groupId, view);
        })
        .finally(waits.changed);
    },

    async clear(...[topic]: unknown[]) {
      // Other values pass, since `beforeEach(broker.clear)` gives it the runner's context.
      if (typeof topic === 'string') throw badOption('clear() is for all topics; leave out the name.');
      faults.clear();
      await subject.change((_, view) => {
        horizon.moveToEnds(view);
        mismatches.beginTest(view);
      });
    },

    snapshot: () => subject.snapshot(),

    async restore(snapshot) {
      const checked = DataSnapshot.from('The snapshot', snapshot, 'what `await broker.snapshot()` gave');
      await subject.restore(
        checked,
        () => {
          faults.clear();
          horizon.reset();
          consumers.forget();
        },
        (view) => mismatches.beginTest(view),
      );
    },

    inject(fault) {
      subject.checkOpen();
      return faults.add(fault);
    },

    async advanceTime(ms) {
      const shiftMs = wholeNumber('The time to advance by', ms, 0);
      if (shiftMs === undefined) throw wrongType('The time to advance by', ms, 'a number of milliseconds');
      await subject.change(async (service, view) => {
        if (subject.clock.shiftMs + shiftMs > LONGEST_SHIFT_MS)
          throw badOption(`advanceTime goes no further than ${LONGEST_SHIFT_MS} ms in all; pass less.`);
        subject.clock.shiftMs += shiftMs;
        await catchUp(service, view);
      });
    },

    async compact(topic) {
      const name = required('The topic', topic);
      await subject.change((service, view) => compact(service, view, name));
    },

    async restart(given) {
      const { crash } = optionsOf('restart', given, ['crash']);
      await subject.restart(optional('The crash option', crash, 'boolean') ?? false);
    },
  };
  return { kit, subject };
}

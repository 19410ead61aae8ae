/** What `startBroker` gives: a broker, and the test kit on it. This file checks the arguments and joins the parts. */
import type { Node } from '../api/handler.ts';
import type { Broker } from '../broker/broker.ts';
import type { LibraryOptions } from '../config/library-options.ts';
import { formatAddress } from '../config/listeners.ts';
import { badOption, oneOf, optional, optionsOf, required, wholeNumber, wrongType } from '../config/shapes.ts';
import { certificatesToTrust } from '../config/trust.ts';
import { Consumers } from './consumers.ts';
import { type Encoding, ENCODINGS, messagesOf, type ShownRecord } from './contents.ts';
import { Faults } from './faults.ts';
import { GroupProgress } from './group-progress.ts';
import { MatchingRecords } from './matching-records.ts';
import { existingTopic } from './names.ts';
import { leaderOf, nodeOf } from './nodes.ts';
import { observer } from './observe.ts';
import { appendRecords } from './produce.ts';
import { Horizon } from './records.ts';
import { DataSnapshot } from './snapshot.ts';
import { Subject } from './subject.ts';
import type { ClusterNode, TestKit } from './types.ts';
import { type Condition, DEFAULT_TIMEOUT_MS, timeoutHere, Waits } from './waits.ts';

/** A thousand years. */
const LONGEST_SHIFT_MS = 1000 * 365 * 24 * 3_600_000;
const MOST_REASONS = 3;

interface BrokerWithKit extends TestKit {
  readonly brokers: string[];
  readonly ca: string;
  leaderOf(topic: string, partition: number): number;
  node(id: number): ClusterNode;
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

const encodingOf = (value: unknown): Encoding => oneOf('The encoding option', value, ENCODINGS) ?? 'utf8';

function firstFew(reasons: Iterable<string>): string[] {
  const few = [];
  for (const reason of reasons) if (few.push(reason) === MOST_REASONS) break;
  return few;
}

/** Its methods need no `this`, so they can be destructured. */
export async function startWithKit(options: LibraryOptions): Promise<BrokerWithKit> {
  const consumers = new Consumers();
  const horizon = new Horizon();
  const faults: Faults = new Faults(() => subject.isUp);
  const waits: Waits = new Waits(() => subject.running?.node);
  const observed = observer(consumers, waits.changed);
  const subject: Subject = new Subject(
    options,
    { wrapHandler: (handler) => faults.wrap(observed(handler)) },
    waits.changed,
  );
  const { addresses, node: first } = await subject.start();

  const progressOf = (groupId: string, node: Node): GroupProgress =>
    new GroupProgress(groupId, node, consumers, horizon);

  /** For calls that change the broker by no request. */
  const change = (work: (broker: Broker) => void | Promise<void>): Promise<void> =>
    subject.use(work).finally(waits.changed);

  async function wait<T>(
    check: Condition<T>['check'],
    reasons: (node: Node) => string[],
    timeout: unknown,
  ): Promise<T> {
    const timeoutMs =
      timeout === Infinity
        ? Infinity
        : (wholeNumber('The timeoutMs option', timeout, 0) ?? DEFAULT_TIMEOUT_MS);
    const failure = timeoutHere();
    const explain = (node: Node): string => [...reasons(node), ...faults.inForce()].join('; ');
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
    return subject.use(({ node }) => {
      existingTopic(name, node);
      return all.atLeast(0, node) ?? [];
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
    function* suspicions(node: Node): Generator<string> {
      for (const groupId of node.groups.groupIds()) yield* progressOf(groupId, node).suspicions();
    }
    return wait(
      (node) => matching.atLeast(count, node),
      (node) => [...matching.shortfalls(count, node), ...firstFew(suspicions(node))],
      fields.timeoutMs,
    );
  }

  const close = (): Promise<void> => subject.close();

  return {
    brokers: (subject.cluster?.brokers.map((each) => each.addresses[0]!) ?? addresses.slice(0, 1)).map(
      ({ host, port }) => formatAddress(host, port),
    ),
    leaderOf: (topic, partition) => leaderOf(subject.cluster!, topic, partition),
    node: (id) => nodeOf(id, first.config.brokerCount, (work) => change(() => work(subject.cluster!))),
    ca: certificatesToTrust(first.config),
    close,
    [Symbol.asyncDispose]: close,
    records: records as TestKit['records'],
    waitForRecords: waitForRecords as TestKit['waitForRecords'],

    async produce(topic, given) {
      const [name, messages] = [required('The topic', topic), messagesOf(given)];
      return subject.use(({ node }) => appendRecords(node, name, messages));
    },

    async waitForGroup(groupId, given) {
      required('The group id', groupId);
      const fields = optionsOf('waitForGroup', given, ['until', 'members', 'timeoutMs']);
      const until = oneOf('The until option', fields.until, ['consuming', 'caught-up']);
      const members = wholeNumber('The members option', fields.members, until === 'caught-up' ? 0 : 1);
      const shortfalls = (node: Node): Generator<string> =>
        progressOf(groupId, node).shortfalls({ until, members });
      await wait(
        (node) => shortfalls(node).next().done || undefined,
        (node) => firstFew(shortfalls(node)),
        fields.timeoutMs,
      );
    },

    async offsets(groupId) {
      required('The group id', groupId);
      return subject.use(({ node }) => progressOf(groupId, node).offsets());
    },

    async clear(...[topic]: unknown[]) {
      // Other values pass, since `beforeEach(broker.clear)` gives it the runner's context.
      if (typeof topic === 'string') throw badOption('clear() is for all topics; leave out the name.');
      faults.clear();
      await change(({ node }) => horizon.moveToEnds(node));
    },

    snapshot: () => subject.snapshot(),

    async restore(snapshot) {
      const checked = DataSnapshot.from('The snapshot', snapshot, 'what `await broker.snapshot()` gave');
      await subject.restore(checked, () => {
        faults.clear();
        horizon.reset();
        consumers.forget();
      });
    },

    inject(fault) {
      subject.checkOpen();
      return faults.add(fault);
    },

    async advanceTime(ms) {
      const shiftMs = wholeNumber('The time to advance by', ms, 0);
      if (shiftMs === undefined) throw wrongType('The time to advance by', ms, 'a number of milliseconds');
      await change(async ({ node, upkeep }) => {
        if (subject.clock.shiftMs + shiftMs > LONGEST_SHIFT_MS)
          throw badOption(`advanceTime goes no further than ${LONGEST_SHIFT_MS} ms in all; pass less.`);
        subject.clock.shiftMs += shiftMs;
        // First, since an open transaction holds compaction back.
        await node.transactions.catchUp();
        await node.groups.runOnAll(
          (groups) => groups.expireNow(),
          () => {},
        );
        await upkeep.catchUp();
      });
    },

    async compact(topic) {
      const name = required('The topic', topic);
      await change(({ node, upkeep }) => {
        const partitions = node.replicas.partitionsOf(existingTopic(name, node).id);
        if (partitions.every(({ log }) => log.config.compact)) return upkeep.compactNow(partitions);
        throw badOption(`Topic ${name} is not compacted; give it the setting 'cleanup.policy': 'compact'.`);
      });
    },

    async restart(given) {
      const { crash } = optionsOf('restart', given, ['crash']);
      await subject.restart(optional('The crash option', crash, 'boolean') ?? false);
    },
  };
}

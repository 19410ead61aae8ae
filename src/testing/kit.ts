/**
 * Builds the test kit that `startBroker` and `startCluster` return. This file connects the kit's parts.
 */
import { activityMethods } from '../activity/kit-methods.ts';
import { allNodeAddresses } from '../cluster/service.ts';
import { formatAddress } from '../config/listeners.ts';
import { badOption, required } from '../config/argument-checks.ts';
import { SCHEMAS_TOPIC } from '../protocol/topic-name.ts';
import { certificatesToTrust } from '../config/security/trust.ts';
import {
  checkClearArgument,
  readCrashOption,
  readGroupConfig,
  readGroupWait,
  readNewTopic,
  readRecordsArguments,
  readRecordsWait,
  readTimeShift,
} from './arguments.ts';
import { needsEncoding, parseRecords } from './user-records.ts';
import { converterFor, type LazySchemas, lazySchemas, registerSchema } from './lazy-schemas.ts';
import type { ReturnedRecord } from './matching-records.ts';
import { readNewSchema, readProduceOptions } from './schema-arguments.ts';
import { Faults } from './faults.ts';
import { KitWaits } from './kit-waits.ts';
import { createTopic } from '../admin/local/create-topic.ts';
import type { LazySerde } from '../admin/local/record-decoding.ts';
import { purgeTopic } from '../admin/local/purge.ts';
import type { ParsedSeed } from '../admin/seed/read.ts';
import { evictMembers } from '../admin/local/groups.ts';
import { createObserver } from './observer.ts';
import { appendRecords } from '../admin/local/produce.ts';
import { OffsetBaseline } from './offset-baseline.ts';
import type { Subscription } from './share-consumer.ts';
import type { RunningMember, ShareMembers } from './share-members.ts';
import { DataSnapshot } from './snapshot.ts';
import { type KitOptions, ServiceUnderTest } from './service-under-test.ts';
import { runDueWork, compact } from './time.ts';
import { TopicMismatchDetector } from './topic-mismatch.ts';
import type { Finding, TestKit } from './types.ts';
import { nextLoopTurn, waitForSocketCloses, Waits } from './waits.ts';

/** The limit for the sum of all `advanceTime` calls, which is a thousand years. */
const MAX_SHIFT_MS = 1000 * 365 * 24 * 3_600_000;

interface BrokerWithKit extends TestKit {
  readonly brokers: string[];
  readonly ca: string;
  readonly url: string;
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** The parts of the test kit that its HTTP routes need beside its methods. */
export interface KitControls {
  readonly faults: Faults;
  readonly waits: KitWaits;
  readonly schemas: LazySchemas;
  readonly serde: LazySerde;
  joinShareGroup(subscription: Subscription): Promise<RunningMember>;
}

/** Reads the `seed` option before anything starts, so that a mistake in it leaves nothing behind. */
async function readSeedOption({ seed, input }: KitOptions): Promise<ParsedSeed | undefined> {
  return seed === undefined ? undefined : (await import('./seeds.ts')).readSeedArgument(seed, input.topics);
}

/** Starts the broker or the cluster. The test kit's methods do not use `this`, so users can destructure them. */
export async function startWithKit(
  options: KitOptions,
): Promise<{ kit: BrokerWithKit; underTest: ServiceUnderTest; controls: KitControls }> {
  const seed = await readSeedOption(options);
  const seeds = seed && (await import('./seeds.ts'));
  const baseline = new OffsetBaseline();
  const mismatches = new TopicMismatchDetector();
  const faults: Faults = new Faults(
    (node) => underTest.isUp(node),
    (context, partitions) => underTest.activity.groups.consumers.groupOfFetch(context, partitions),
  );
  const waits: Waits = new Waits(() => (underTest.checkOpen(), underTest.view));
  const underTest: ServiceUnderTest = new ServiceUnderTest(
    seed
      ? { ...options, input: { ...options.input, seededNames: seed.topics.map(({ name }) => name) } }
      : options,
    { observers: [createObserver(mismatches)], interceptor: options.interpose?.(faults, waits) ?? faults },
    waits.changed,
  );
  void underTest.ended.then(waits.close);
  const addresses = allNodeAddresses(
    await underTest.start(seeds?.prepareSeed(seed!, underTest.config, options.logger)),
  );
  mismatches.beginTest(underTest.view!);

  const schemas = lazySchemas(() => underTest.registry());
  const serde: LazySerde = async () => (await schemas()).serde;

  let shareMembers: ShareMembers | undefined;
  const loadShareMembers = async (): Promise<ShareMembers> => {
    const { ShareMembers } = await import('./share-members.ts');
    return (shareMembers ??= new ShareMembers(underTest, baseline));
  };
  const joinShareGroup: KitControls['joinShareGroup'] = async (subscription) =>
    (await loadShareMembers()).join(subscription);

  let hadSchemas = false;
  /** This stays true after a restore has removed the schemas, because running serializers still write their ids. */
  const hasUsedRegistry = (): boolean => hadSchemas || !!underTest.view?.image.topic(SCHEMAS_TOPIC);

  /** It does not wait for the kit's other calls, so that a timeout can use it. During a restart, it finds nothing. */
  async function findings(pause?: () => Promise<void>): Promise<Finding[]> {
    const detect = await underTest.activity.loadFindings();
    const { view } = underTest;
    if (!view) return [];
    return detect({
      view,
      firstOffset: (topic, partition) => baseline.startOffset(topic, partition),
      serde: hasUsedRegistry() ? serde : undefined,
      pause,
    });
  }

  const kitWaits = new KitWaits(underTest, waits, {
    baseline,
    faults,
    mismatches,
    findings,
    activity: underTest.activity,
  });

  async function records(...given: [unknown, unknown]): Promise<ReturnedRecord[]> {
    const wanted = readRecordsArguments(...given);
    return kitWaits.records(wanted.topic, wanted.encoding, converterFor(wanted, schemas));
  }

  async function waitForRecords(topic: unknown, given: unknown): Promise<ReturnedRecord[]> {
    const wait = readRecordsWait(topic, given);
    return await kitWaits.forRecords(wait, converterFor(wait, schemas));
  }

  const close = (): Promise<void> => underTest.close();

  const kit: BrokerWithKit = {
    brokers: addresses.map(([first]) => formatAddress(first!.host, first!.port)),
    ca: certificatesToTrust(underTest.config),
    url: '',
    close,
    [Symbol.asyncDispose]: close,
    ...activityMethods(underTest.activity, (read) => underTest.use((_, view) => read(view))),
    findings: () => underTest.use(() => findings(nextLoopTurn)),
    records: records as TestKit['records'],
    waitForRecords: waitForRecords as TestKit['waitForRecords'],

    async produce(topic: string, given: unknown, produceOptions?: unknown) {
      const name = required('The topic', topic);
      const pending = parseRecords(given, name, readProduceOptions(produceOptions));
      return underTest.use(async (_, view) => {
        const newRecords = needsEncoding(pending) ? await (await schemas()).encode(pending) : pending;
        // A consumer may have just been killed, so let the broker notice its closed sockets first. Otherwise the
        // consumer's waiting Fetch could get these records. The broker would then assume that the consumer is
        // processing them, and would keep it in its group.
        await waitForSocketCloses();
        await shareMembers?.beforeProduce(view);
        mismatches.onProduce(name, view);
        return appendRecords(view, name, newRecords);
      });
    },

    async registerSchema(subject, schema, given) {
      const newSchema = readNewSchema(subject, schema, given);
      return underTest.use(() => registerSchema(newSchema, schemas));
    },

    async waitForGroup(groupId, given) {
      await kitWaits.forGroup(readGroupWait(groupId, given));
    },

    async offsets(groupId) {
      required('The group id', groupId);
      return kitWaits.offsets(groupId);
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

    async configureGroup(groupId, config) {
      const [name, changes] = [required('The group id', groupId), readGroupConfig(config)];
      await underTest.change(async (_, view) =>
        (await import('../admin/local/settings.ts')).alterGroupSettings(view, name, changes),
      );
    },

    async shareConsumer(groupId, given) {
      const { createShareConsumer, readSubscription } = await import('./share-consumer.ts');
      return createShareConsumer(await joinShareGroup(readSubscription(groupId, given)), schemas);
    },

    async clear(...[topic]: unknown[]) {
      checkClearArgument(topic);
      faults.clear();
      await underTest.change((_, view) => {
        baseline.moveToLogEnds(view);
        underTest.activity.clear();
        mismatches.beginTest(view);
      });
    },

    async createTopic(topic, given) {
      const spec = readNewTopic(topic, given);
      await underTest.change((_, view) => createTopic(view, spec));
    },

    async purge(topic) {
      const name = required('The topic', topic);
      await underTest.change(async (service, view) => {
        const purged = view.image.topic(name);
        await purgeTopic(service, view, name);
        baseline.onPurge(purged!);
      });
    },

    seed: (given) =>
      underTest
        .use(async (_, view) => {
          const { readSeedArgument, seedNow } = await import('./seeds.ts');
          const parsed = readSeedArgument(given);
          await waitForSocketCloses();
          return seedNow(parsed, view, () => underTest.registry(), baseline, options.logger);
        })
        .finally(waits.changed),

    snapshot: () => underTest.snapshot(),

    async restore(snapshot) {
      const checked = DataSnapshot.from('The snapshot', snapshot, 'what `await broker.snapshot()` gave');
      hadSchemas = hasUsedRegistry();
      await underTest.restore(
        checked,
        () => {
          faults.clear();
          baseline.reset();
        },
        (view) => mismatches.beginTest(view),
      );
    },

    inject(fault) {
      underTest.checkOpen();
      const added = faults.add(fault);
      return {
        get hits() {
          return added.hits;
        },
        remove: () => faults.remove(added),
      };
    },

    async advanceTime(ms) {
      const shiftMs = readTimeShift(ms);
      await underTest.change(async (service, view) => {
        if (underTest.clock.shiftMs + shiftMs > MAX_SHIFT_MS)
          throw badOption(`advanceTime can add at most ${MAX_SHIFT_MS} ms in total; pass a smaller time.`);
        underTest.clock.shiftMs += shiftMs;
        await runDueWork(service, view, shiftMs);
      });
    },

    async compact(topic) {
      const name = required('The topic', topic);
      await underTest.change((service, view) => compact(service, view, name));
    },

    async restart(given) {
      await underTest.restart(readCrashOption(given));
    },
  };
  return { kit, underTest, controls: { faults, waits: kitWaits, schemas, serde, joinShareGroup } };
}

/**
 * `connectBroker`: the test kit over the HTTP API. Arguments are checked on this side, by the functions that the kit in
 * the broker's process uses, so both give the same errors. The return type makes the compiler ask for every method.
 */
import { parseActivityFilter } from '../../activity/filter.ts';
import { checkProducible } from '../../admin/local/produce.ts';
import { required } from '../../config/argument-checks.ts';
import { realClock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import { Pacer } from '../../host/pacer.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import {
  checkClearArgument,
  type NODE_ACTIONS,
  readCrashOption,
  readGroupConfig,
  readNewTopic,
  readNodeId,
  readPartition,
  readRecordPlace,
  readTimeShift,
  requireCluster,
} from '../../testing/arguments.ts';
import { lazySchemas, registerSchema } from '../../testing/lazy-schemas.ts';
import { readNewSchema, readProduceOptions } from '../../testing/schema-arguments.ts';
import type { ClusterNode, RecordPlace, RecordWriter } from '../../testing/types.ts';
import { needsEncoding, parseRecords } from '../../testing/user-records.ts';
import { newRecordToJson } from '../record-json.ts';
import { ANSWER_MS, ApiClient, type Call } from './api-client.ts';
import { Calls } from './calls.ts';
import { RemoteFaults } from './faults.ts';
import { nextPage, records, waitForGroup, waitForRecords } from './records.ts';
import { remoteSchemas } from './schemas.ts';
import { RemoteSnapshots } from './snapshots.ts';
import type { RemoteBroker } from './types.ts';

const STARTING_RETRY_MS = 50;

interface BrokerDescription {
  readonly brokers: string[];
  readonly ca: string;
  readonly form: string;
}

/** Asks the broker for its addresses. A broker that has bound its port but is still starting is waited for. */
async function describeBroker(client: ApiClient): Promise<BrokerDescription> {
  for (let waitedMs = 0; ; waitedMs += STARTING_RETRY_MS) {
    try {
      const call = { method: 'GET', path: '/api/broker', deadlineMs: ANSWER_MS } as const;
      const description = await client.json<BrokerDescription | null>(call);
      if (!Array.isArray(description?.brokers)) throw client.notOttlaError();
      return description;
    } catch (error) {
      if (!(error instanceof UserError && error.code === 'OTTLA_STARTING') || waitedMs >= ANSWER_MS)
        throw error;
    }
    await new Pacer(realClock).sleep(STARTING_RETRY_MS);
  }
}

function createKit(calls: Calls, { brokers, ca, form }: BrokerDescription): RemoteBroker {
  const { client } = calls;
  const [faults, snapshots] = [new RemoteFaults(calls), new RemoteSnapshots(calls)];
  const schemas = lazySchemas(() => remoteSchemas(client));
  const size = brokers.length;
  /** The paths of the share consumers that are not closed. */
  const members = new Set<string>();
  const close = (): Promise<void> =>
    calls.close(async () => {
      const leaving = [...members].map((path) =>
        client.json({ method: 'DELETE', path, deadlineMs: ANSWER_MS }),
      );
      members.clear();
      await Promise.allSettled([...leaving, snapshots.deleteAll()]);
    });

  /** Makes a call, and returns one field of its answer. */
  const field = async <Value>(name: string, call: Call): Promise<Value> =>
    (await calls.json<Record<string, Value>>(call))[name] as Value;

  async function post(path: string, body?: object): Promise<void> {
    await calls.json({ method: 'POST', path, body });
  }

  /** A name that no topic can have may not fit in a path. Reading that topic gives the error for a missing one. */
  const onTopic = <Answer>(method: Call['method'], topic: string, rest: string): Promise<Answer> =>
    calls.run(async () => {
      if (topicNameProblem(topic)) await nextPage(client, { topic, encoding: 'utf8' });
      return client.json<Answer>({ method, path: `/api/topics/${topic}/${rest}` });
    });

  function node(given: unknown): ClusterNode {
    requireCluster(form);
    const isPending = typeof (given as Partial<PromiseLike<unknown>> | null | undefined)?.then === 'function';
    const id = isPending ? Promise.resolve(given) : readNodeId(given, size);
    // A failure of leaderOf() reaches the user through the node's methods.
    Promise.resolve(id).catch(() => {});
    const control = (action: (typeof NODE_ACTIONS)[number]) => (): Promise<void> =>
      calls.run(async () => {
        await client.json({ method: 'POST', path: `/api/nodes/${readNodeId(await id, size)}/${action}` });
      });
    return {
      kill: control('kill'),
      stop: control('stop'),
      start: control('start'),
      isolate: control('isolate'),
      rejoin: control('rejoin'),
    };
  }

  return {
    brokers,
    ca,
    url: client.link,
    registryUrl: `${client.origin}/registry`,
    close,
    [Symbol.asyncDispose]: close,
    records: ((topic: unknown, options: unknown) =>
      records(calls, schemas, topic, options)) as RemoteBroker['records'],
    waitForRecords: ((topic: unknown, options: unknown) =>
      waitForRecords(calls, schemas, topic, options)) as RemoteBroker['waitForRecords'],
    waitForGroup: (group, options) => waitForGroup(calls, group, options),
    inject: (fault) => faults.inject(fault),
    snapshot: () => snapshots.take(),
    restore: (snapshot) => snapshots.restore(snapshot),
    seed: (seed) => calls.run(async () => (await import('./seed.ts')).sendSeed(client, seed)),
    node,

    async produce(topic: string, given: unknown, options?: unknown) {
      const pending = parseRecords(given, required('The topic', topic), readProduceOptions(options));
      checkProducible(topic);
      return calls.run(async () => {
        const newRecords = needsEncoding(pending) ? await (await schemas()).encode(pending) : pending;
        const body = { records: newRecords.map(newRecordToJson) };
        const call = { method: 'POST', path: `/api/topics/${topic}/records`, body } as const;
        return (await client.json<{ records: RecordPlace[] }>(call)).records;
      });
    },

    async registerSchema(subject, schema, options) {
      const newSchema = readNewSchema(subject, schema, options);
      return calls.run(() => registerSchema(newSchema, schemas));
    },

    offsets: async (group) =>
      field('offsets', {
        method: 'GET',
        path: '/api/offsets',
        query: { group: required('The group id', group) },
      }),

    evict: async (group) =>
      field('members', {
        method: 'POST',
        path: '/api/evict',
        body: { group: required('The group id', group) },
      }),

    async configureGroup(group, config) {
      const body = { group: required('The group id', group), config: readGroupConfig(config) };
      await calls.json({ method: 'PATCH', path: '/api/groups/settings', body });
    },

    shareConsumer: (group, options) =>
      calls.run(async () => {
        const { createShareConsumer, readSubscription } = await import('../../testing/share-consumer.ts');
        const { joinRemotely } = await import('./share-consumers.ts');
        return createShareConsumer(
          await joinRemotely(calls, readSubscription(group, options), members),
          schemas,
        );
      }),

    async clear(...[topic]: unknown[]) {
      checkClearArgument(topic);
      await post('/api/clear');
    },

    createTopic: async (topic, options) => post('/api/topics', readNewTopic(topic, options)),
    async purge(topic) {
      await onTopic('POST', required('The topic', topic), 'purge');
    },

    async compact(topic) {
      await onTopic('POST', required('The topic', topic), 'compact');
    },

    advanceTime: async (ms) => post('/api/time/advance', { ms: readTimeShift(ms) }),
    restart: async (options) => post('/api/restart', { crash: readCrashOption(options) }),

    async leaderOf(...given) {
      const { topic, partition } = readPartition(...given);
      return (await onTopic<{ leader: number }>('GET', topic, `partitions/${partition}/leader`)).leader;
    },

    activity: async (filter) =>
      field('entries', { method: 'GET', path: '/api/activity', query: parseActivityFilter(filter) }),

    connections: () => field('connections', { method: 'GET', path: '/api/connections' }),

    findings: () => field('findings', { method: 'GET', path: '/api/findings' }),

    async writerOf(...given) {
      const { topic, partition, offset } = readRecordPlace(...given);
      return (
        await onTopic<{ writer: RecordWriter | null }>(
          'GET',
          topic,
          `partitions/${partition}/writer?offset=${offset}`,
        )
      ).writer;
    },
  };
}

export async function connect(url: unknown, options: unknown): Promise<RemoteBroker> {
  const client = new ApiClient(url, options);
  try {
    return createKit(new Calls(client), await describeBroker(client));
  } catch (error) {
    client.close(error as Error);
    throw error;
  }
}

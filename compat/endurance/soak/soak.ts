import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { type Wire, withWire } from '../../harness/wire.ts';
import { stream, table } from '../ledger.ts';
import {
  createTopic,
  idempotentBatch,
  newProducerId,
  offsetRange,
  readAll,
  send,
  succeeded,
} from '../requests.ts';
import type { Sample } from './levels.ts';
import { Pace } from './pace.ts';
import type { ProbedBroker } from './probed-broker.ts';
import { keepWriting } from './residents.ts';
import { GUEST_BOOK, kafkajsVisit, QUIET, rawVisit, topicVisit } from './visitors.ts';

/** With these settings, everything that the load leaves behind expires within about a minute and a half. */
export const SETTINGS = {
  'log.roll.ms': '5000',
  'log.retention.check.interval.ms': '2000',
  'log.segment.delete.delay.ms': '2000',
  'log.cleaner.backoff.ms': '2000',
  'log.cleaner.delete.retention.ms': '10000',
  'offsets.topic.num.partitions': '4',
  'offsets.retention.minutes': '1',
  'offsets.retention.check.interval.ms': '5000',
  'producer.id.expiration.ms': '30000',
  'producer.id.expiration.check.interval.ms': '5000',
};

const SAMPLE_MS = 5000;
const BY_TIME = stream('by-time', 0, 200);
const BY_SIZE = stream('by-size', 0, 1000);
const TABLE = table('table', 0);

export interface Outcome {
  readonly samples: Sample[];
  readonly counts: Record<string, number>;
  /** Whether each kind of clean-up was seen to happen. Without that, measures that level off would prove little. */
  readonly seen: Record<string, boolean>;
}

async function prepare(wire: Wire): Promise<void> {
  await createTopic(wire, BY_TIME.name, 1, { 'retention.ms': '20000' });
  await createTopic(wire, BY_SIZE.name, 1, { 'retention.bytes': `${2 ** 21}` });
  await createTopic(wire, TABLE.name, 1, { 'cleanup.policy': 'compact' });
  await createTopic(wire, GUEST_BOOK.name, 1, { 'cleanup.policy': 'compact' });
  await createTopic(wire, QUIET.name, 1);
  succeeded('FindCoordinator', await wire.call(FindCoordinator, 0, { key: 'residents' }));
}

async function clearingSeen(wire: Wire): Promise<Record<string, boolean>> {
  const offsets = { name: OFFSETS_TOPIC, partition: 0 };
  const kept = await readAll(wire, TABLE);
  const { groups } = await wire.call(ListGroups, 0, {});
  return {
    'retention by time': (await offsetRange(wire, BY_TIME)).start > 0,
    'retention by size': (await offsetRange(wire, BY_SIZE)).start > 0,
    'compaction, of tombstones too': kept[0]!.offset > 2,
    [`compaction of ${OFFSETS_TOPIC}`]: (await readAll(wire, offsets))[0]!.offset > 0,
    'expiry of groups': !groups.some(({ groupId }) => /^(visitor-[0-5]|kafkajs-[01])$/.test(groupId)),
  };
}

export async function soak(
  broker: ProbedBroker,
  durationMs: number,
  onSample: (sample: Sample) => void,
): Promise<Outcome> {
  const { address } = broker;
  const first = await withWire(address, async (wire) => {
    await prepare(wire);
    const batch = idempotentBatch([{ key: 'first guest' }], await newProducerId(wire), 0);
    return { batch, offset: await send(wire, GUEST_BOOK, batch) };
  });

  const pace = new Pace(durationMs);
  const samples: Sample[] = [];
  const [written, rawClients, kafkajsClients, topics] = await Promise.all([
    Promise.all([BY_TIME, BY_SIZE, TABLE].map((ledger) => keepWriting(address, pace, ledger))),
    pace.every(200, 'A raw client', (count) => rawVisit(address, count)),
    pace.every(3000, 'A kafkajs client', (count) => kafkajsVisit(address, count)),
    pace.every(1000, 'A passing topic', (count) => topicVisit(address, count)),
    pace.every(SAMPLE_MS, 'A sample', async () => {
      samples.push(await broker.sample());
      onSample(samples.at(-1)!);
    }),
  ]);

  const seen = await withWire(address, async (wire) => ({
    ...(await clearingSeen(wire)),
    // A broker that still knew the producer would treat this batch as a duplicate.
    'expiry of producers': (await send(wire, GUEST_BOOK, first.batch)) > first.offset,
  }));
  const records = written.reduce((sum, count) => sum + count);
  return { samples, seen, counts: { records, rawClients, kafkajsClients, topics: topics + kafkajsClients } };
}

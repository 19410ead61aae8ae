/**
 * Sends requests directly on a `Wire`. A scenario's client keeps a transcript, which would grow too large in a long
 * run.
 */
import assert from 'node:assert/strict';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { ZERO_UUID } from '../../src/protocol/uuid.ts';
import type { Wire } from '../harness/wire.ts';
import { batch, batchesOf, type Item } from '../scenarios/support/batches.ts';
import { fetchRequest, only, produceRequest } from '../scenarios/support/requests.ts';

export interface Place {
  readonly name: string;
  readonly partition: number;
}

export interface Entry {
  readonly key: string | null;
  readonly value: string | null;
}

export interface StoredEntry extends Entry {
  readonly offset: number;
}

export const labelOf = ({ name, partition }: Place): string => `${name}-${partition}`;

export function succeeded<T extends { errorCode: number }>(what: string, reply: T): T {
  assert.equal(reply.errorCode, 0, `${what} got error ${reply.errorCode}`);
  return reply;
}

export async function createTopic(
  wire: Wire,
  name: string,
  numPartitions: number,
  settings: Record<string, string> = {},
): Promise<void> {
  const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }));
  const topics = [{ name, numPartitions, replicationFactor: 1, configs }];
  succeeded(`Creating ${name}`, only((await wire.call(CreateTopics, 7, { topics })).topics));
}

export async function newProducerId(wire: Wire): Promise<bigint> {
  return succeeded('InitProducerId', await wire.call(InitProducerId, 0, { transactionalId: null }))
    .producerId;
}

export function idempotentBatch(items: readonly Item[], producerId: bigint, baseSequence: number): Buffer {
  return batch(items, { timestamp: Date.now(), producerId, producerEpoch: 0, baseSequence });
}

/** Produces the batch, and returns the base offset in the response. */
export async function send(wire: Wire, place: Place, records: Buffer): Promise<number> {
  const request = produceRequest({ name: place.name, id: ZERO_UUID }, records, place);
  const { partitionResponses } = only((await wire.call(Produce, 9, request)).responses);
  return Number(succeeded(`Producing to ${labelOf(place)}`, only(partitionResponses)).baseOffset);
}

export async function offsetRange(wire: Wire, place: Place): Promise<{ start: number; end: number }> {
  const at = async (timestamp: number): Promise<number> => {
    const topics = [{ name: place.name, partitions: [{ partitionIndex: place.partition, timestamp }] }];
    const { partitions } = only((await wire.call(ListOffsets, 6, { replicaId: -1, topics })).topics);
    return Number(succeeded(`Listing ${labelOf(place)}`, only(partitions)).offset);
  };
  return { start: await at(-2), end: await at(-1) };
}

/** Sends one Fetch. `next` may lie past the last entry, if compaction has emptied a batch. */
export async function read(
  wire: Wire,
  place: Place,
  fetchOffset: number,
  maxWaitMs = 0,
): Promise<{ entries: StoredEntry[]; next: number }> {
  const wanted = [{ partition: place.partition, fetchOffset }];
  const request = fetchRequest({ name: place.name, id: ZERO_UUID }, wanted, { maxWaitMs, minBytes: 1 });
  const { partitions } = only((await wire.call(Fetch, 12, request)).responses);
  const batches = batchesOf(succeeded(`Fetching ${labelOf(place)} at ${fetchOffset}`, only(partitions)));
  for (const one of batches)
    assert.ok(one.isIntact(), `${labelOf(place)} has a bad CRC at ${one.baseOffset}`);
  const entries = batches
    .flatMap((one) => [...one.records()])
    .filter(({ offset }) => offset >= fetchOffset)
    .map(({ offset, key, value }) => ({ offset, key: key && String(key), value: value && String(value) }));
  return { entries, next: (batches.at(-1)?.lastOffset ?? fetchOffset - 1) + 1 };
}

export async function readAll(wire: Wire, place: Place): Promise<StoredEntry[]> {
  const { start, end } = await offsetRange(wire, place);
  const parts: StoredEntry[][] = [];
  for (let offset = start; offset < end;) {
    const { entries, next } = await read(wire, place, offset);
    assert.ok(next > offset, `${labelOf(place)} ends at ${end}, but has no batch from ${offset} on`);
    parts.push(entries);
    offset = next;
  }
  return parts.flat();
}

export interface Committer {
  readonly groupId: string;
  readonly memberId?: string;
  readonly generationIdOrMemberEpoch?: number;
}

export async function commit(wire: Wire, committer: Committer, place: Place, offset: number): Promise<void> {
  const topics = [
    { name: place.name, partitions: [{ partitionIndex: place.partition, committedOffset: offset }] },
  ];
  const { partitions } = only((await wire.call(OffsetCommit, 8, { ...committer, topics })).topics);
  succeeded(`Committing in ${committer.groupId}`, only(partitions));
}

/** Returns the group's committed offset, or -1 if it has none. */
export async function committed(wire: Wire, groupId: string, place: Place): Promise<number> {
  const topics = [{ name: place.name, partitionIndexes: [place.partition] }];
  const reply = succeeded('OffsetFetch', await wire.call(OffsetFetch, 7, { groupId, topics }));
  return Number(only(only(reply.topics).partitions).committedOffset);
}

/** Clients that come once, under names and ids that are never used again. */
import assert from 'node:assert/strict';
import { connect, type Socket } from 'node:net';
import kafkajs from 'kafkajs';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { encodeRequest } from '../../../src/protocol/frames.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { JoinGroup, type JoinGroupRequest } from '../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import { type Address, type Wire, withWire } from '../../harness/wire.ts';
import { fetchRequest, FOREVER_MS, only } from '../../scenarios/support/requests.ts';
import { checkEntries, entriesFrom, stream } from '../ledger.ts';
import {
  commit,
  committed,
  createTopic,
  idempotentBatch,
  newProducerId,
  readAll,
  send,
  succeeded,
} from '../requests.ts';

/** This topic is compacted and its log start offset never moves, so only expiry removes its producers' state. */
export const GUEST_BOOK = { name: 'guest-book', partition: 0 };
/** Nothing is ever written to this topic. */
export const QUIET = { name: 'quiet', partition: 0 };

const SESSION_MS = 6000;
const HEADER = { correlationId: 0, clientId: 'visitor' };

const joinRequest = (groupId: string): Init<JoinGroupRequest> => ({
  groupId,
  sessionTimeoutMs: SESSION_MS,
  rebalanceTimeoutMs: SESSION_MS,
  protocolType: 'soak',
  protocols: [{ name: 'any', metadata: Buffer.alloc(200) }],
});

const LONG_POLL = encodeRequest(
  Fetch,
  { ...HEADER, version: 12 },
  fetchRequest({ name: QUIET.name, id: ZERO_UUID }, [{}], { maxWaitMs: FOREVER_MS, minBytes: 1 }),
);

/** The last things that a member may do before its connection closes. */
const FAREWELLS: ((wire: Wire, member: { groupId: string; memberId: string }) => unknown)[] = [
  async (wire, member) => succeeded('LeaveGroup', await wire.call(LeaveGroup, 2, member)),
  () => {},
  (wire) => wire.write(LONG_POLL),
  (wire) => wire.write(LONG_POLL.subarray(0, 20)),
  // A second member joins, and its JoinGroup is left waiting.
  (wire, { groupId }) =>
    wire.write(encodeRequest(JoinGroup, { ...HEADER, version: 3 }, joinRequest(groupId))),
  // A member id that is handed out and never used.
  (wire, { groupId }) => wire.call(JoinGroup, 9, joinRequest(groupId)),
];

export function rawVisit(address: Address, count: number): Promise<void> {
  return withWire(address, async (wire) => {
    const entry = { key: `guest ${count % 10}`, value: `visit ${count}` };
    const offset = await send(wire, GUEST_BOOK, idempotentBatch([entry], await newProducerId(wire), 0));
    const groupId = `visitor-${count}`;
    const { memberId, generationId } = succeeded(
      'JoinGroup',
      await wire.call(JoinGroup, 3, joinRequest(groupId)),
    );
    const assignments = [{ memberId, assignment: Buffer.alloc(200) }];
    succeeded('SyncGroup', await wire.call(SyncGroup, 3, { groupId, memberId, generationId, assignments }));
    await commit(wire, { groupId, memberId, generationIdOrMemberEpoch: generationId }, GUEST_BOOK, offset);
    assert.equal(await committed(wire, groupId, GUEST_BOOK), offset);
    await FAREWELLS[count % FAREWELLS.length]!(wire, { groupId, memberId });
  });
}

function withTopic(address: Address, name: string, work: (wire: Wire) => Promise<void>): Promise<void> {
  return withWire(address, async (wire) => {
    await createTopic(wire, name, 2, { 'retention.ms': '600000' });
    await work(wire);
    succeeded(`Deleting ${name}`, only((await wire.call(DeleteTopics, 5, { topicNames: [name] })).responses));
  });
}

export function topicVisit(address: Address, count: number): Promise<void> {
  const ledger = stream(`passing-${count}`, 1, 100);
  return withTopic(address, ledger.name, async (wire) => {
    await send(wire, ledger, idempotentBatch(entriesFrom(ledger, 0, 10), await newProducerId(wire), 0));
    checkEntries(ledger, await readAll(wire, ledger), 0, 10);
    await commit(wire, { groupId: 'residents' }, ledger, 10);
  });
}

/**
 * A kafkajs client produces to a topic of its own and reads it in a group. Every second client ends by resetting its
 * sockets.
 */
export function kafkajsVisit(address: Address, count: number): Promise<void> {
  const ledger = stream(`kafkajs-${count}`, 0, 100);
  const sockets: Socket[] = [];
  let isCut = false;
  const kafka = new kafkajs.Kafka({
    brokers: [`${address.host}:${address.port}`],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { retries: 1, initialRetryTime: 50 },
    socketFactory({ onConnect }) {
      const socket = connect(address, onConnect);
      sockets.push(socket);
      return isCut ? socket.destroy(new Error('The client is cut off')) : socket;
    },
  });
  return withTopic(address, ledger.name, async () => {
    const messages = entriesFrom(ledger, 0, 20).map(({ value }) => ({ value, partition: 0 }));
    const producer = kafka.producer({
      idempotent: true,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    await producer.connect();
    await producer.send({ topic: ledger.name, messages });

    const consumer = kafka.consumer({
      groupId: ledger.name,
      sessionTimeout: SESSION_MS,
      allowAutoTopicCreation: false,
      retry: { retries: 1, restartOnFailure: async () => false },
    });
    await consumer.subscribe({ topic: ledger.name, fromBeginning: true });
    const values: string[] = [];
    await new Promise<void>((resolve, reject) => {
      consumer.on(consumer.events.END_BATCH_PROCESS, () => values.length >= messages.length && resolve());
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      consumer
        .run({ eachMessage: async ({ message }) => void values.push(String(message.value)) })
        .catch(reject);
    });
    assert.deepEqual(
      values,
      messages.map(({ value }) => value),
    );

    isCut = count % 2 === 1;
    for (const socket of isCut ? sockets.filter(({ destroyed }) => !destroyed) : []) {
      // Without an error event, kafkajs would wait for ever for its responses.
      socket.resetAndDestroy().emit('error', new Error('The client is cut off'));
    }
    const endings = Promise.all([producer.disconnect(), consumer.disconnect()]);
    await (isCut ? endings.catch(() => {}) : endings);
  });
}

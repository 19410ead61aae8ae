/** Stand-ins for Kafka's controllers, in the states that a real quorum passes through too quickly to test. */
import { onTestFinished } from 'vitest';
import { MetadataFollower } from '../../src/controller-client/metadata-follower.ts';
import { ActiveController } from '../../src/controller-client/quorum/active-controller.ts';
import { observeQuorum } from '../../src/controller-client/quorum/observer.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { metadataFormat, metadataRecord } from '../../src/metadata/records.ts';
import { LocalChannel, unreachableError } from '../../src/network/channel.ts';
import { dispatcher } from '../../src/network/dispatch.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { Envelope } from '../../src/protocol/messages/envelope.ts';
import { FetchSnapshot } from '../../src/protocol/messages/fetch-snapshot.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';

const PIECE_BYTES = 100;

export function topicBatch(name: string, baseOffset: number, leaderEpoch: number): Buffer {
  const record = metadataFormat.encode(
    metadataRecord('TopicRecord', { name, topicId: `${name.padEnd(21, 'A')}A` }),
  );
  return buildBatch([record], { timestamp: 0, baseOffset, leaderEpoch }).bytes;
}

/** A fake controller, whose node id is also its port. */
export class FakeController {
  readonly id: number;
  state: 'up' | 'down' | 'silent' | 'broker' = 'up';
  leaderId = 1;
  epoch = 1;
  /** The metadata log. Each offset holds one TopicRecord, given as the topic's name and the leader epoch. */
  log: [name: string, epoch: number][] = [];
  highWatermark = 0;
  snapshot: { endOffset: number; epoch: number; bytes: Buffer } | undefined;
  /** Is called where a real controller would hold a fetch until there are new records. */
  onPark = (): void => {};
  onPiece = (): void => {};
  onEnvelope = (_request): object => ({});
  readonly dispatch = dispatcher(
    [
      { api: Fetch, handle: (request) => this.#fetch(request) },
      { api: FetchSnapshot, handle: (request) => this.#piece(request.topics[0].partitions[0]) },
      { api: Envelope, handle: (request) => this.onEnvelope(request) },
    ] as { api; handle: (request) => object }[],
    undefined,
  );

  constructor(id: number) {
    this.id = id;
  }

  #fetch({ topics, maxWaitMs }) {
    const { leaderId, epoch: leaderEpoch } = this;
    const answer = {
      currentLeader: { leaderId, leaderEpoch },
      ...this.#answer(topics[0].partitions[0], maxWaitMs),
    };
    const nodeEndpoints = [{ nodeId: leaderId, host: 'fake', port: leaderId }];
    return { responses: [{ partitions: [answer] }], nodeEndpoints };
  }

  #answer({ currentLeaderEpoch, fetchOffset, lastFetchedEpoch }, maxWaitMs: number) {
    const { highWatermark, log, snapshot } = this;
    const offset = Number(fetchOffset);
    if (this.state === 'broker') return { errorCode: ErrorCode.UNKNOWN_TOPIC_ID };
    if (currentLeaderEpoch !== this.epoch) return { errorCode: ErrorCode.FENCED_LEADER_EPOCH };
    if (this.leaderId !== this.id) return { errorCode: ErrorCode.NOT_LEADER_OR_FOLLOWER };
    if (snapshot && offset < snapshot.endOffset) return { highWatermark, snapshotId: snapshot };
    if (offset > 0 && log[offset - 1]?.[1] !== lastFetchedEpoch)
      return { highWatermark, divergingEpoch: { epoch: 0, endOffset: 0 } };
    if (offset === log.length && maxWaitMs > 0) this.onPark();
    const batches = log.map(([name, epoch], at) => topicBatch(name, at, epoch));
    return { highWatermark, records: Buffer.concat(batches.slice(offset)) };
  }

  #piece({ snapshotId, position }) {
    this.onPiece();
    const { bytes, endOffset } = this.snapshot!;
    const unalignedRecords = bytes.subarray(Number(position), Number(position) + PIECE_BYTES);
    const answer =
      Number(snapshotId.endOffset) === endOffset
        ? { size: bytes.length, position, unalignedRecords }
        : { errorCode: ErrorCode.SNAPSHOT_NOT_FOUND };
    return { topics: [{ partitions: [answer] }] };
  }
}

/** Creates three controllers with 1 as the leader, and a metadata follower that is configured with those in `seeds`. */
export function fakeQuorum(seeds = [1, 2, 3]) {
  const nodes = [1, 2, 3].map((id) => new FakeController(id)) as [
    FakeController,
    FakeController,
    FakeController,
  ];
  const active = new ActiveController({
    controllers: seeds.map((port) => ({ nodeId: undefined, host: 'fake', port })),
    clock: realClock,
    logger: silentLogger,
    dial({ port }) {
      const node = nodes[port - 1]!;
      const channel = new LocalChannel(node.dispatch);
      return {
        async call(api, request, version) {
          if (node.state === 'down') throw unreachableError(`Controller ${port} is down.`);
          return node.state === 'silent' ? new Promise(() => {}) : channel.call(api, request, version);
        },
        close: () => channel.close(),
      };
    },
  });
  const observer = { clusterId: 'c', nodeId: 9, directoryId: undefined, logger: silentLogger };
  const quorum = observeQuorum(active, observer);
  const follower = new MetadataFollower(quorum.read, realClock);
  onTestFinished(() => (follower.stop(), active.close()));
  const elect = (leaderId: number, epoch: number) =>
    nodes.forEach((node) => Object.assign(node, { leaderId, epoch }));
  const names = () => [...follower.image.topics()].map(({ name }) => name);
  return { nodes, active, quorum, follower, elect, names };
}

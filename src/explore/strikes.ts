/**
 * Makes each kind of fault happen. A client must see only histories that Kafka can give, so an error is made up only if
 * its cause leaves no state behind. In every other case, this file brings the cause about, and the request's own handler
 * then gives the error.
 */
import type { Cluster } from '../cluster/cluster.ts';
import type { View } from '../cluster/view.ts';
import { fenceProducer } from '../coordinator/transaction/transitions.ts';
import { realClock } from '../host/clock.ts';
import { Pacer } from '../host/pacer.ts';
import { DISCONNECT } from '../network/dispatch.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { AlterPartitionReassignments } from '../protocol/messages/alter-partition-reassignments.ts';
import { ElectLeaders } from '../protocol/messages/elect-leaders.ts';
import type { EndTxnRequest } from '../protocol/messages/end-txn.ts';
import type { OffsetCommitRequest } from '../protocol/messages/offset-commit.ts';
import type { ProduceRequest, ProduceResponse } from '../protocol/messages/produce.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { FaultTarget } from '../testing/fault-target.ts';
import type { ServiceUnderTest } from '../testing/service-under-test.ts';
import type { Waits } from '../testing/waits.ts';
import type { Fault } from './fault.ts';
import { retriableError, SLOW_MS } from './kinds.ts';
import { type LedPartition, ledPartitions, type Request } from './points.ts';

/** Kafka itself makes a new group wait 3 s, so a consumer that is this late is no rarity. */
const MAX_LATE_MS = 2000;
const LATE_STEP_MS = 50;
const PREFERRED_ELECTION = 0;
const ADMIN_TIMEOUT_MS = 30_000;

export interface Scene {
  readonly request: Request;
  /** Runs the request's handler, or drops the connection if its node has stopped meanwhile. */
  readonly handle: () => unknown;
  /** A Fetch is struck after its handler has run. This is its response. */
  readonly response?: unknown;
  readonly underTest: ServiceUnderTest;
  readonly waits: Waits;
  /** Takes work that goes on after the response. */
  readonly inBackground: (work: Promise<unknown>) => void;
}

const sleep = (delayMs: number): Promise<void> => new Pacer(realClock).sleep(delayMs);

/** Answers a request with an error code for each of its parts, without handling them. */
export function refuse(request: Request, handle: (body: unknown) => unknown, code: number): Promise<unknown> {
  const everything = { group: undefined, topic: undefined, partition: undefined };
  return new FaultTarget(request, handle, () => undefined).fail(code, everything);
}

function countRecords(view: View | undefined): number {
  const topics = [...(view?.image.topics() ?? [])].filter(({ name }) => !isInternalTopic(name));
  return topics
    .flatMap((topic) => view!.leaderReplicas(topic))
    .reduce((sum, { log }) => sum + log.endOffset, 0);
}

/**
 * Waits until the consumer has missed something. It stops early if the test has written its records already, or is in a
 * wait of the kit, because a longer delay would then only cost time.
 */
async function untilLate({ underTest, waits }: Scene): Promise<void> {
  const before = countRecords(underTest.view);
  const limitMs = before > 0 ? SLOW_MS : MAX_LATE_MS;
  for (let waitedMs = 0; waitedMs < limitMs && !underTest.hasEnded; waitedMs += LATE_STEP_MS) {
    await sleep(LATE_STEP_MS);
    if (waits.isAnyPending || countRecords(underTest.view) > before) return sleep(LATE_STEP_MS);
  }
}

/** Removes the committing member, as its coordinator would after a long pause. Its group then rebalances. */
async function removeMember({ body, context }: Request): Promise<void> {
  const { groupId, memberId, groupInstanceId } = body as OffsetCommitRequest;
  await context.node.groups.run<unknown>(
    groupId,
    (groups) =>
      groups.get(groupId)?.leave([{ memberId, groupInstanceId }], 'evicted') ?? { reply: undefined },
    () => undefined,
  );
}

/** Aborts the transaction and raises its producer's epoch, as its coordinator does at the transaction's timeout. */
async function abortTransaction({ body, context }: Request): Promise<void> {
  const { transactions } = context.node;
  await transactions.runTransition((body as EndTxnRequest).transactionalId, (current, transition) =>
    current?.state === 'Ongoing' ? fenceProducer(current, transition) : { errorCode: ErrorCode.NONE },
  );
  await transactions.runPeriodicChecks(); // This waits for the abort markers.
}

/** Makes a follower the preferred replica of each partition, and elects it, as an operator would. */
function moveLeaders(partitions: readonly LedPartition[], underTest: ServiceUnderTest): Promise<void> {
  return underTest.change(async (_, view) => {
    const { controller } = view.forwardingNode;
    const timeoutMs = ADMIN_TIMEOUT_MS;
    for (const { topic, state } of partitions) {
      const { partitionId: partitionIndex, isr, leader } = state;
      const next = isr.find((id) => id !== leader);
      if (next === undefined) continue;
      const replicas = [next, ...state.replicas.filter((id) => id !== next)];
      const topics = [{ name: topic.name, partitions: [{ partitionIndex, replicas }] }];
      await controller.forward(AlterPartitionReassignments, { timeoutMs, topics });
      const topicPartitions = [{ topic: topic.name, partitions: [partitionIndex] }];
      await controller.forward(ElectLeaders, {
        electionType: PREFERRED_ELECTION,
        topicPartitions,
        timeoutMs,
      });
    }
    await view.settled();
  });
}

/** Kills the node that got the request, and starts it again. It loses its memory and its connections, but no file. */
function crash({ request, underTest }: Scene): Promise<void> {
  if (underTest.config.brokerCount === 1) return underTest.restart(true);
  const { nodeId } = request.context.node;
  return underTest.change(async (service, view) => {
    const cluster = service as Cluster;
    view.propagateHighWatermarks();
    await cluster.killNode(nodeId);
    cluster.switchboard.rejoin(nodeId);
    await cluster.settled();
    await cluster.startNode(nodeId);
    await cluster.settled();
  });
}

/** The leader acknowledges a write that no follower has fetched, and dies. It truncates the write when it comes back. */
async function loseWrite(scene: Scene): Promise<unknown> {
  const { request, underTest } = scene;
  (underTest.service as Cluster).switchboard.isolate(request.context.node.nodeId);
  const outcome = scene.handle();
  // With acks=all, the leader waits for its followers, and dies before it can answer.
  if ((request.body as ProduceRequest).acks === -1) {
    void Promise.resolve(outcome).catch(() => {}); // The crash drops the response, whatever it is.
    return crash(scene).then(() => DISCONNECT);
  }
  await outcome;
  scene.inBackground(crash(scene));
  return outcome;
}

function failAfterWrite(outcome: unknown): unknown {
  if (typeof outcome !== 'object') return outcome;
  const failure = { errorCode: ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND };
  const responses = (outcome as ProduceResponse).responses.map((topic) => ({
    ...topic,
    partitionResponses: topic.partitionResponses.map((each) =>
      each.errorCode ? each : { ...each, ...failure },
    ),
  }));
  return { ...outcome, responses };
}

/** Returns the request's outcome under the fault. */
export async function strike({ kind, api }: Fault, scene: Scene): Promise<unknown> {
  const { request, handle, underTest } = scene;
  switch (kind) {
    case 'lost-request':
      return DISCONNECT;
    case 'lost-reply':
      await handle();
      return DISCONNECT;
    case 'error':
      return refuse(request, handle, ErrorCode[retriableError(api)]);
    case 'error-after-write':
      return failAfterWrite(await handle());
    case 'lost-write':
      return loseWrite(scene);
    case 'crash':
      // A write hurts most if it was stored, and a commit if it was not.
      if (api === 'Produce' || api === 'EndTxn') await handle();
      await crash(scene);
      return DISCONNECT;
    case 'slow':
      return sleep(SLOW_MS).then(handle);
    case 'late-join':
      return untilLate(scene).then(handle);
    case 'rebalance':
      return removeMember(request).then(handle);
    case 'fence':
      return abortTransaction(request).then(handle);
    case 'leader-move':
    case 'coordinator-move':
      return moveLeaders(ledPartitions(request, scene.response), underTest).then(handle);
  }
}

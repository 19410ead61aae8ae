/**
 * The share coordinator's five operations on one share-partition (KIP-932). Two epochs fence stale writers:
 *
 *   state epoch   is set by the group coordinator, and rises whenever it initializes the share-partition again
 *   leader epoch  is that of the topic's partition. A new leader's first read raises it.
 *
 * An operation refuses a request by throwing a KafkaError.
 */
import type { BrokerConfig } from '../../config/broker-config.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type * as Initialize from '../../protocol/messages/initialize-share-group-state.ts';
import type * as Summary from '../../protocol/messages/read-share-group-state-summary.ts';
import type * as Read from '../../protocol/messages/read-share-group-state.ts';
import type * as Write from '../../protocol/messages/write-share-group-state.ts';
import type { Decision } from '../runtime/state-machine.ts';
import { combineBatches } from './batches.ts';
import type { SharePartitionKey } from './key.ts';
import type { ShareRecord } from './records.ts';
import { NO_START_OFFSET, type ShareState } from './states.ts';

export interface OperationContext {
  readonly key: SharePartitionKey;
  /** The state is undefined if the share-partition has not been initialized. */
  readonly state: ShareState | undefined;
  readonly config: BrokerConfig;
  readonly image: MetadataImage;
  readonly nowMs: number;
}

export type Operation<Data, Reply> = (context: OperationContext, data: Data) => Decision<ShareRecord, Reply>;

const UNKNOWN_COUNT = -1;

function requireNonNegative(fields: Record<string, number>): void {
  for (const [name, value] of Object.entries(fields))
    if (value < 0) throw new KafkaError('INVALID_REQUEST', `The ${name} cannot be a negative number.`);
}

function requirePartition({ key, image }: OperationContext): void {
  if (!image.topicById(key.topicId)?.partitions[key.partition])
    throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION', 'There is no such topic or partition.');
}

/** Returns the state, if it exists and no later leader of the partition has read it. */
function stateForLeader({ state }: OperationContext, leaderEpoch: number): ShareState {
  if (!state) throw new KafkaError('INVALID_REQUEST', 'The share-partition has not been initialized.');
  if (leaderEpoch < state.fencingLeaderEpoch)
    throw new KafkaError('FENCED_LEADER_EPOCH', `The leader epoch is already ${state.fencingLeaderEpoch}.`);
  return state;
}

function requireStateEpoch({ state }: OperationContext, stateEpoch: number): void {
  if (state && stateEpoch < state.value.stateEpoch)
    throw new KafkaError('FENCED_STATE_EPOCH', `The state epoch is already ${state.value.stateEpoch}.`);
}

type Change = Pick<
  Write.PartitionData,
  'leaderEpoch' | 'startOffset' | 'deliveryCompleteCount' | 'stateBatches'
>;

/** Returns a ShareUpdate, or a ShareSnapshot if enough updates have been written since the last one. */
function changeRecord(
  { key, config, nowMs }: OperationContext,
  state: ShareState,
  change: Change,
): ShareRecord {
  const { snapshotEpoch, stateBatches } = state.value;
  if (state.updatesSinceSnapshot < config.get('share.coordinator.snapshot.update.records.per.snapshot')) {
    const combined = combineBatches([], change.stateBatches, change.startOffset);
    return { kind: 'update', key, value: { ...change, snapshotEpoch, stateBatches: combined } };
  }
  const value = {
    ...state.value,
    ...change,
    snapshotEpoch: snapshotEpoch + 1,
    stateBatches: combineBatches(stateBatches, change.stateBatches, change.startOffset),
    createTimestamp: BigInt(nowMs),
    writeTimestamp: BigInt(nowMs),
  };
  return { kind: 'snapshot', key, value };
}

export const initializeState: Operation<Initialize.PartitionData, object> = (context, data) => {
  const { key, state, nowMs } = context;
  const { stateEpoch, startOffset } = data;
  requireNonNegative({ 'partition id': key.partition, 'state epoch': stateEpoch });
  requireStateEpoch(context, stateEpoch);
  requirePartition(context);
  const value = {
    snapshotEpoch: state ? state.value.snapshotEpoch + 1 : 0,
    stateEpoch,
    leaderEpoch: 0,
    startOffset,
    deliveryCompleteCount: startOffset === NO_START_OFFSET ? UNKNOWN_COUNT : 0,
    createTimestamp: BigInt(nowMs),
    writeTimestamp: BigInt(nowMs),
    stateBatches: [],
  };
  return { records: [{ kind: 'snapshot', key, value }], reply: {} };
};

/** A read with a new leader epoch stores that epoch, so the former leader can write no more. */
export const readState: Operation<Read.PartitionData, Init<Read.PartitionResult>> = (context, data) => {
  const { leaderEpoch } = data;
  requireNonNegative({ 'partition id': context.key.partition, 'leader epoch': leaderEpoch });
  const state = stateForLeader(context, leaderEpoch);
  requirePartition(context);
  const { stateEpoch, startOffset, deliveryCompleteCount, stateBatches } = state.value;
  const reply = { stateEpoch, startOffset, stateBatches };
  if (leaderEpoch === state.fencingLeaderEpoch) return { reply };
  const change = { leaderEpoch, startOffset, deliveryCompleteCount, stateBatches: [] };
  return { records: [changeRecord(context, state, change)], reply };
};

/** Writes may arrive out of order, so neither the start offset nor the count that belongs to it ever falls. */
export const writeState: Operation<Write.PartitionData, object> = (context, data) => {
  requireNonNegative({
    'partition id': context.key.partition,
    'leader epoch': data.leaderEpoch,
    'state epoch': data.stateEpoch,
  });
  const state = stateForLeader(context, data.leaderEpoch);
  requireStateEpoch(context, data.stateEpoch);
  requirePartition(context);
  const stored = state.value;
  const isAhead =
    data.startOffset === stored.startOffset
      ? data.deliveryCompleteCount > stored.deliveryCompleteCount
      : data.startOffset > stored.startOffset;
  const { startOffset, deliveryCompleteCount } = isAhead ? data : stored;
  const { stateBatches } = data;
  const change = { leaderEpoch: stored.leaderEpoch, startOffset, deliveryCompleteCount, stateBatches };
  return { records: [changeRecord(context, state, change)], reply: {} };
};

export const readStateSummary: Operation<unknown, Init<Summary.PartitionResult>> = (context) => {
  requireNonNegative({ 'partition id': context.key.partition });
  requirePartition(context);
  if (!context.state)
    return { reply: { startOffset: NO_START_OFFSET, deliveryCompleteCount: UNKNOWN_COUNT } };
  const { stateEpoch, leaderEpoch, startOffset, deliveryCompleteCount } = context.state.value;
  return { reply: { stateEpoch, leaderEpoch, startOffset, deliveryCompleteCount } };
};

export const deleteState: Operation<unknown, object> = (context) => {
  const { key, state } = context;
  requireNonNegative({ 'partition id': key.partition });
  requirePartition(context);
  return { records: state ? [{ kind: 'snapshot', key, value: null }] : [], reply: {} };
};

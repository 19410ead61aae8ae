/**
 * TxnOffsetCommit v0-6. The offsets stay pending until the producer's transaction commits.
 *
 * From v3 the request names a member of the group, and the coordinator validates it (KIP-447). v5 belongs to
 * transaction version 2 (KIP-890), so the producer needs no AddOffsetsToTxn first. v6 names topics by id.
 */
import { commitOffsets } from '../../coordinator/group/commit.ts';
import type { OffsetRecord } from '../../coordinator/group/record-types.ts';
import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { coordinatorErrorCode } from '../../coordinator/runtime/write-errors.ts';
import { ErrorCode, asKafkaError } from '../../protocol/errors.ts';
import { TxnOffsetCommit, type TxnOffsetCommitRequest } from '../../protocol/messages/txn-offset-commit.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { type Context, handler } from '../handler.ts';
import { verifyTransaction } from '../transaction/verification.ts';
import { storeOffsets } from './store-offsets.ts';

/** Clients that send v0 or v1 do not retry after COORDINATOR_LOAD_IN_PROGRESS. */
function errorCodeForVersion(errorCode: number, version: number): number {
  const isUnknownCode = errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS && version < 2;
  return isUnknownCode ? ErrorCode.COORDINATOR_NOT_AVAILABLE : errorCode;
}

async function verifyAndCommit(
  request: TxnOffsetCommitRequest,
  records: OffsetRecord[],
  context: Context,
): Promise<number> {
  const { node, version } = context;
  const { groupId, transactionalId, producerId, producerEpoch } = request;
  if (groupId === '') return ErrorCode.INVALID_GROUP_ID;
  const topic = node.image.topic(OFFSETS_TOPIC);
  if (!topic) return ErrorCode.NOT_COORDINATOR;
  const producer = { producerId, producerEpoch };
  try {
    const index = coordinatorPartitionFor(groupId, topic.partitions.length);
    const write = { topic: OFFSETS_TOPIC, partition: node.replicas.leader(topic, index), sequence: 0 };
    const writer = {
      ...producer,
      transactionalId,
      addsPartitions: version >= 5,
      supportsAbortableError: version >= 4,
    };
    const verification = await verifyTransaction(writer, [write], context);
    verification.check(node.replicas.leader(node.image.topic(OFFSETS_TOPIC), index));
  } catch (error) {
    return errorCodeForVersion(coordinatorErrorCode(asKafkaError(error)), version);
  }
  return node.groups.run(
    groupId,
    (machine) => commitOffsets(machine, { ...request, producer }, records, context),
    (errorCode) => errorCodeForVersion(errorCode, version),
  );
}

export const txnOffsetCommit = handler(TxnOffsetCommit, (request, context) =>
  storeOffsets(request, context.version >= 6, context.node, (records) =>
    verifyAndCommit(request, records, context),
  ),
);

/**
 * TxnOffsetCommit v0-6. The offsets are staged, and count once the producer's transaction commits. From v3 the
 * group's member is checked. v5 is transaction version 2, and needs no AddOffsetsToTxn. v6 names topics by id.
 */
import { commitOffsets } from '../../coordinator/group/commit.ts';
import type { OffsetRecord } from '../../coordinator/group/records.ts';
import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { coordinatorErrorCode } from '../../coordinator/runtime/write-errors.ts';
import { ErrorCode, refusal } from '../../protocol/errors.ts';
import { TxnOffsetCommit, type TxnOffsetCommitRequest } from '../../protocol/messages/txn-offset-commit.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { type Context, handler } from '../handler.ts';
import { admit } from '../transaction/admission.ts';
import { storeOffsets } from './store-offsets.ts';

async function stage(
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
      knowsAbortable: version >= 4,
    };
    const admission = await admit(writer, [write], context);
    admission.check(node.replicas.leader(node.image.topic(OFFSETS_TOPIC), index));
  } catch (error) {
    const errorCode = coordinatorErrorCode(refusal(error));
    // Clients of that age do not retry the other code.
    const isUnknownCode = errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS && version < 2;
    return isUnknownCode ? ErrorCode.COORDINATOR_NOT_AVAILABLE : errorCode;
  }
  return node.groups.run(
    groupId,
    (machine) => commitOffsets(machine, { ...request, producer }, records, context),
    (errorCode) => errorCode,
  );
}

export const txnOffsetCommit = handler(TxnOffsetCommit, (request, context) =>
  storeOffsets(request, context.version >= 6, context.node, (records) => stage(request, records, context)),
);

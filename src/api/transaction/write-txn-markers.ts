/**
 * WriteTxnMarkers v1-2, sent by a transaction coordinator or by `kafka-transactions.sh abort`. Partitions fail
 * independently, and the response has one entry for each producer. v2 carries the transaction version.
 */
import { ErrorCode, asKafkaError } from '../../protocol/errors.ts';
import { WriteTxnMarkers } from '../../protocol/messages/write-txn-markers.ts';
import type { TransactionEnd } from '../../protocol/records/control.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { whenCommittedWithin } from '../../replica/delayed-operations.ts';
import { handler, type Node } from '../handler.ts';

/** Error codes by topic and partition. */
type Results = Map<string, Map<number, number>>;

async function write(end: TransactionEnd, topic: string, index: number, node: Node): Promise<number> {
  try {
    const partition = node.replicas.leader(node.image.topic(topic), index);
    if (topic === OFFSETS_TOPIC) {
      const errorCode = await node.groups.endTransaction(index, end);
      const isNotCoordinator =
        errorCode === ErrorCode.NOT_COORDINATOR || errorCode === ErrorCode.COORDINATOR_NOT_AVAILABLE;
      return isNotCoordinator ? ErrorCode.NOT_LEADER_OR_FOLLOWER : errorCode;
    }
    const { endOffset } = partition.appendMarker(end);
    const timeoutMs = node.config.get('request.timeout.ms');
    return await new Promise((resolve) =>
      whenCommittedWithin(partition, endOffset, timeoutMs, node.clock, (error) =>
        resolve(error?.code ?? ErrorCode.NONE),
      ),
    );
  } catch (error) {
    return asKafkaError(error).code;
  }
}

export const writeTxnMarkers = handler(WriteTxnMarkers, async (request, { node }) => {
  const byProducer = new Map<bigint, Results>();
  const writes: Promise<unknown>[] = [];
  for (const marker of request.markers) {
    const end = { ...marker, isCommit: marker.transactionResult };
    for (const { name, partitionIndexes } of marker.topics) {
      for (const index of new Set(partitionIndexes)) {
        const results: Results = byProducer.get(marker.producerId) ?? new Map();
        const codes = results.get(name) ?? new Map<number, number>();
        byProducer.set(marker.producerId, results.set(name, codes));
        // A negative producer id or epoch is rejected, because the marker would look like a batch without a producer.
        const outcome =
          marker.producerId < 0n || marker.producerEpoch < 0
            ? Promise.resolve(ErrorCode.INVALID_REQUEST)
            : write(end, name, index, node);
        writes.push(outcome.then((errorCode) => codes.set(index, errorCode)));
      }
    }
  }
  await Promise.all(writes);
  const markers = [...byProducer].map(([producerId, results]) => ({
    producerId,
    topics: [...results].map(([name, codes]) => ({
      name,
      partitions: [...codes].map(([partitionIndex, errorCode]) => ({ partitionIndex, errorCode })),
    })),
  }));
  return { markers };
});

import { type ErrorName, ExplainedError, KafkaError, refusal } from '../../protocol/errors.ts';
import type { TopicProduceData } from '../../protocol/messages/produce.ts';
import { RecordBatch } from '../../protocol/records/batch.ts';
import { At, Attribute, BATCH_HEADER_BYTES, MAGIC } from '../../protocol/records/layout.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Context } from '../handler.ts';
import { type Admission, admit, type Write } from './admission.ts';

/** Producers would take these for faults of the partition, so they get a code that all of them retry. */
const COORDINATOR_TROUBLES: readonly ErrorName[] = [
  'NETWORK_EXCEPTION',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'NOT_COORDINATOR',
];

/** For bytes that are not validated yet. */
export function isTransactional(records: Buffer | null): records is Buffer {
  if (records === null || records.length < BATCH_HEADER_BYTES || records[At.magic] !== MAGIC) return false;
  return (records.readInt16BE(At.attributes) & Attribute.transactional) !== 0;
}

/**
 * Clears the transactional batches of a Produce request, if it has any. An error refuses the whole request. If the
 * answer takes a wait, all the batches are first copied out of the read buffer.
 */
export function admitProduce(
  transactionalId: string | null,
  topicData: readonly TopicProduceData[],
  context: Context,
): Admission | Promise<Admission> | KafkaError | undefined {
  const { node, version } = context;
  const writes: Write[] = [];
  let first: RecordBatch | undefined;
  for (const { name, topicId, partitionData } of topicData) {
    for (const { index, records } of partitionData) {
      if (!isTransactional(records)) continue;
      if (transactionalId === null)
        return new KafkaError(
          'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
          'A transactional batch needs a transactional id.',
        );
      const batch = new RecordBatch(records);
      first ??= batch;
      if (batch.producerId !== first.producerId || batch.producerEpoch !== first.producerEpoch)
        return new ExplainedError('INVALID_PRODUCER_ID_MAPPING', 'One request has batches of two producers.');
      const topic = version >= 13 ? node.image.topicById(topicId) : node.image.topic(name);
      if (!topic || isInternalTopic(topic.name)) continue;
      try {
        writes.push({
          topic: topic.name,
          partition: node.replicas.leader(topic, index),
          sequence: batch.baseSequence,
        });
      } catch (error) {
        // The append meets it again, and reports it.
        refusal(error);
      }
    }
  }
  if (!first || transactionalId === null) return undefined;

  const { producerId, producerEpoch } = first;
  const addsPartitions = version >= 12;
  const writer = {
    transactionalId,
    producerId,
    producerEpoch,
    addsPartitions,
    knowsAbortable: version >= 11,
  };
  const admission = admit(writer, writes, context);
  if (!(admission instanceof Promise)) return admission;
  for (const data of topicData.flatMap(({ partitionData }) => partitionData))
    data.records &&= Buffer.from(data.records);
  return admission.then((admitted) => ({
    check(partition) {
      try {
        admitted.check(partition);
      } catch (error) {
        const { errorName } = refusal(error);
        const isBusy = errorName === 'CONCURRENT_TRANSACTIONS' && !addsPartitions;
        if (!isBusy && !COORDINATOR_TROUBLES.includes(errorName)) throw error;
        throw new ExplainedError(
          'NOT_ENOUGH_REPLICAS',
          `The transaction's coordinator said ${errorName}; try again.`,
        );
      }
    },
  }));
}

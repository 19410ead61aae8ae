import { KafkaError } from '../errors.ts';
import { At, Attribute, BATCH_PREFIX_BYTES, CODEC_IDS, MAGIC } from './layout.ts';

/**
 * The length of an empty message of magic 0, which is the smallest in any format. All formats have the magic at the
 * same position.
 */
const MIN_LENGTH = 14;
const FIRST_ZSTD_VERSION = 7;

/**
 * Makes the checks that Kafka makes before it looks up the partition. The records must be one batch of magic 2, in a
 * codec that the request's version allows.
 */
export function checkProducedShape(records: Buffer | null, produceVersion: number): void {
  onlyBatch(records, produceVersion >= FIRST_ZSTD_VERSION);
}

/**
 * Returns the bytes of the only batch, which may still be shorter than a batch header. As in Kafka, a truncated batch
 * after it is ignored.
 */
export function onlyBatch(records: Buffer | null, allowsZstd: boolean): Buffer {
  const sizeBytes = records === null ? 0 : wholeBatchBytes(records, 0);
  if (records === null || sizeBytes === 0) {
    throw new KafkaError('INVALID_RECORD', 'The partition was sent no whole record batch');
  }
  const magic = records.readInt8(At.magic);
  if (magic !== MAGIC) {
    throw new KafkaError('INVALID_RECORD', `The batch has magic ${magic}, and only ${MAGIC} can be produced`);
  }
  if (!allowsZstd && CODEC_IDS[records.readInt16BE(At.attributes) & Attribute.codec] === 'zstd') {
    throw new KafkaError(
      'UNSUPPORTED_COMPRESSION_TYPE',
      `zstd needs Produce v${FIRST_ZSTD_VERSION} or later`,
    );
  }
  if (sizeBytes === records.length) return records;
  if (wholeBatchBytes(records, sizeBytes) !== 0) {
    throw new KafkaError('INVALID_RECORD', 'A request may hold only one record batch for each partition');
  }
  return records.subarray(0, sizeBytes);
}

/**
 * Returns the size of the batch at `position`, or 0 if it is truncated. Throws CORRUPT_MESSAGE for an invalid length or
 * magic.
 */
function wholeBatchBytes(records: Buffer, position: number): number {
  const leftBytes = records.length - position;
  if (leftBytes < BATCH_PREFIX_BYTES) return 0;
  const length = records.readInt32BE(position + At.length);
  if (length < MIN_LENGTH) {
    throw new KafkaError('CORRUPT_MESSAGE', `A batch cannot have a length of ${length}`);
  }
  if (leftBytes <= At.magic) return 0;
  const magic = records.readInt8(position + At.magic);
  if (magic < 0 || magic > MAGIC) {
    throw new KafkaError('CORRUPT_MESSAGE', `No record format has magic ${magic}`);
  }
  const sizeBytes = BATCH_PREFIX_BYTES + length;
  return sizeBytes <= leftBytes ? sizeBytes : 0;
}

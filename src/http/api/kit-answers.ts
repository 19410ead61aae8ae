/** The records with which the test kit's routes answer: as they are stored, and decoded if they name a schema. */
import {
  decodedLength,
  type DecodedParts,
  type LazySerde,
  MAX_DECODED_LENGTH,
  mayNameSchema,
  RecordDecoding,
} from '../../admin/local/record-decoding.ts';
import type { RecordContent } from '../../schemas/framing.ts';
import type { PageConverter } from '../../testing/matching-records.ts';
import type { StoredRecord } from '../../testing/types.ts';
import { headerList } from '../../testing/user-records.ts';
import { HttpError } from '../errors.ts';
import { type JsonRecord, recordToJson } from '../record-json.ts';

const MAX_RESULT_MIB = 32;
/** About what the other fields of a record, or the punctuation of a header, take in JSON. */
const RECORD_OVERHEAD_BYTES = 100;
const HEADER_OVERHEAD_BYTES = 8;

export type AnswerRecord = StoredRecord<Buffer> & DecodedParts;

export const contentOf = (record: AnswerRecord): RecordContent => ({
  ...record,
  headers: headerList(record),
});

/** `recordToJson` keeps the members that it does not know. */
export const answerToJson = (record: AnswerRecord): JsonRecord & DecodedParts => recordToJson(record);

/** Returns a function to call with each record of one response. It throws once the response would be too large. */
export function sizeGuard(): (record: AnswerRecord) => true {
  let leftBytes = MAX_RESULT_MIB * 2 ** 20;
  return (record) => {
    leftBytes -= RECORD_OVERHEAD_BYTES + (record.key?.length ?? 0) + (record.value?.length ?? 0);
    leftBytes -= decodedLength(record);
    for (const { key, value } of headerList(record))
      leftBytes -= HEADER_OVERHEAD_BYTES + key.length + (value?.length ?? 0);
    if (leftBytes >= 0) return true;
    const message = `The records take more than ${MAX_RESULT_MIB} MiB; read them in pages with POST /api/records/next.`;
    throw new HttpError(413, 'OTTLA_TOO_LARGE', message);
  };
}

/** Adds the decoded parts to records that were read as Buffers. `check` is called with each record, and may throw. */
export function decodingAnswers(
  topic: string,
  serde: LazySerde,
  check: (record: AnswerRecord) => void = () => {},
): PageConverter<AnswerRecord> {
  const decoding = new RecordDecoding(serde, topic);
  const checked = (record: AnswerRecord): AnswerRecord => (check(record), record);
  return () => {
    decoding.refresh();
    return (stored) => {
      const record = stored as StoredRecord<Buffer>;
      const content = contentOf(record);
      if (!mayNameSchema(content)) return checked(record);
      return decoding.decode(content, MAX_DECODED_LENGTH).then((parts) => checked({ ...record, ...parts }));
    };
  };
}

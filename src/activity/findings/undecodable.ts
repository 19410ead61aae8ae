/**
 * The finding about a record that names a schema which the registry lacks, or that does not decode by its schema.
 *
 * An app may use another registry, or write binary data that looks like a schema id. Neither is a mistake. So nothing is
 * read unless this broker's registry has been used, and a key or a value counts only if the topic's keys or values
 * seem to be meant for it: their subject exists, or others of them decode, or all the values name a schema.
 */
import { UserError } from '../../host/errors.ts';
import { count, escapeControls, quote } from '../../host/wording.ts';
import type { LogRecord } from '../../protocol/records/batch.ts';
import { SCHEMAS_TOPIC } from '../../protocol/topic-name.ts';
import { type Field, ID_HEADERS, looksFramed, type RecordContent } from '../../schemas/framing.ts';
import type { Decoded, DecodeFailure, RecordDecoder } from '../../schemas/record-decoder.ts';
import type { Value } from '../../schemas/value.ts';
import type { Finding } from '../types.ts';
import { createFinding, type RecentBatch, type RecentTopic, type Sources, writerName } from './finding.ts';
import { readRecentBatches } from './recent-batches.ts';

/** The decoded fields and items of one call of `findings()`. A few bytes can decode to a million. */
const MAX_VALUES = 2_000_000;
/** A failure does not say how far the decoding came, so it counts as this many values. */
const VALUES_PER_FAILURE = 1000;
/** The search of a topic's keys or values ends after this many that no schema decodes. */
const MAX_FAILURES = 100;
const VALUES_PER_PAUSE = 10_000;
const MAX_REASON_LENGTH = 400;

const FIXES: Record<DecodeFailure, string> = {
  'unknown-schema':
    "Give the producer this broker's registry URL. A serializer caches ids, so create a new one after a restore or a hard delete.",
  'unusable-schema': 'Register the schemas that it refers to, or a corrected version of it.',
  'wrong-data':
    "Write with a serializer that uses this broker's registry. One that uses another registry, or an id from before a restore, names the wrong schema.",
};

interface Sample extends RecordContent {
  readonly offset: number;
  /** Whether the record has a value that does not name a schema. That value is not kept. */
  readonly hasPlainValue: boolean;
}

function toSample(record: LogRecord): Sample {
  const copy = (field: Field): Buffer | null =>
    looksFramed(record, field) ? Buffer.from(record[field]!) : null;
  const headers = record.headers
    .filter(({ key }) => key === ID_HEADERS.key || key === ID_HEADERS.value)
    .map(({ key, value }) => ({ key, value: value && Buffer.from(value) }));
  const value = copy('value');
  return { offset: record.offset, key: copy('key'), value, headers, hasPlainValue: !value && !!record.value };
}

function countValues(value: Value): number {
  if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) return 1;
  return Object.values<Value>(value as Record<string, Value>).reduce<number>(
    (sum, each) => sum + countValues(each),
    1,
  );
}

/** Yields a field's samples, with each partition's newest first. */
function* samplesOf(
  { batches }: RecentTopic<Sample>,
  field: Field,
): Generator<[RecentBatch<Sample>, Sample]> {
  for (const batch of batches.toReversed())
    for (const sample of batch.records.toReversed()) if (sample[field]) yield [batch, sample];
}

async function undecodableIn(
  recent: RecentTopic<Sample>,
  field: Field,
  decoder: RecordDecoder,
  budget: { values: number; pausedAt: number },
  pause: Sources['pause'],
): Promise<Finding | undefined> {
  const failed: { batch: RecentBatch<Sample>; offset: number; decoded: Decoded }[] = [];
  let [decodedCount, otherCount] = [0, 0];
  for (const [batch, sample] of samplesOf(recent, field)) {
    if (budget.values <= 0 || failed.length + otherCount >= MAX_FAILURES) break;
    if (pause && budget.pausedAt - budget.values >= VALUES_PER_PAUSE) {
      budget.pausedAt = budget.values;
      await pause();
    }
    const decoded = (await decoder.decode(sample, field))!;
    budget.values -= decoded.framing ? countValues(decoded.value) : VALUES_PER_FAILURE;
    if (decoded.framing) decodedCount++;
    else if (decoded.failure) failed.push({ batch, offset: sample.offset, decoded });
    else otherCount++;
  }
  if (!failed[0]) return undefined;
  // A producer repeats its ids, whereas a number at the start of binary data mostly varies.
  const ids = new Set(failed.map(({ decoded: { format } }) => format.schemaGuid ?? format.schemaId));
  const areAllFramed =
    field === 'value' &&
    ids.size <= Math.ceil(failed.length / 2) &&
    otherCount === 0 &&
    !recent.batches.some(({ records }) => records.some(({ hasPlainValue }) => hasPlainValue));
  if (decodedCount === 0 && !areAllFramed && !(await decoder.hasSubject(field))) return undefined;

  const { batch, offset, decoded } = failed[0];
  const { name } = recent.topic;
  // A finding shows no data, and the JSON parser quotes the word at which it stopped.
  const cause = decoded.format.reason!.replace(/, but found .*/s, '').slice(0, MAX_REASON_LENGTH);
  const reason = escapeControls(cause).replace(/\.?$/, '.');
  const others =
    failed.length > 1 ? ` At least ${count(failed.length - 1, `other ${field}`)} failed too.` : '';
  return createFinding({
    code: 'undecodable-record',
    evidence: `Consumers cannot decode the ${field} that ${writerName(batch.writer)} wrote to topic ${quote(name)}, partition ${batch.partition}, at offset ${offset}. ${reason}${others}`,
    fix: FIXES[decoded.failure!],
    topics: [name],
    clientId: batch.writer.clientId,
    time: batch.writer.lastTime,
  });
}

/** Returns at most one finding for each topic. Without `pause`, the logs are read before the first await. */
export async function undecodableRecords(sources: Sources): Promise<Finding[]> {
  const schemasTopic = sources.view.image.topic(SCHEMAS_TOPIC);
  // A lookup would wait for a failover, and a wait that has timed out must give its explanation at once.
  if (!sources.serde || (schemasTopic && sources.view.outages(schemasTopic).length > 0)) return [];
  const { pause } = sources;
  const topics = [];
  for (const slice of readRecentBatches(sources, toSample)) {
    topics.push(...slice);
    if (pause) await pause();
  }
  const serde = await sources.serde();
  const budget = { values: MAX_VALUES, pausedAt: MAX_VALUES };
  const findings: Finding[] = [];
  try {
    for (const recent of topics) {
      const decoder = serde.decoder(recent.topic.name);
      const finding =
        (await undecodableIn(recent, 'value', decoder, budget, pause)) ??
        (await undecodableIn(recent, 'key', decoder, budget, pause));
      if (finding) findings.push(finding);
    }
  } catch (error) {
    // A registry that cannot be read is no mistake of a client, and must not hide the other findings.
    if (!(error instanceof UserError)) throw error;
  }
  return findings;
}

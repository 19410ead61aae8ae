/** Reads what a ShareFetch has moved (KIP-932). Its acknowledgements and its records both make it more than idle polling. */
import type { MetadataImage } from '../metadata/image.ts';
import type { Init } from '../protocol/codec/schema.ts';
import type { ShareFetchRequest, ShareFetchResponse } from '../protocol/messages/share-fetch.ts';

export interface AcquiredTraffic {
  readonly topic: string;
  readonly records: number;
  readonly bytes: number;
}

export function hasAcknowledgements({ topics }: ShareFetchRequest): boolean {
  return topics.some(({ partitions }) => partitions.some((each) => each.acknowledgementBatches.length > 0));
}

/** Yields each partition that the response lists without an error. A session's first response lists them all. */
export function* acquiredTraffic(
  { responses }: Init<ShareFetchResponse>,
  image: MetadataImage,
): Generator<AcquiredTraffic> {
  for (const { topicId = '', partitions } of responses ?? []) {
    const topic = image.topicById(topicId)?.name;
    for (const { errorCode, acquiredRecords, records: batches } of partitions ?? []) {
      if (topic === undefined || errorCode) continue;
      let records = 0;
      for (const { firstOffset, lastOffset } of acquiredRecords ?? [])
        records += Number(lastOffset) - Number(firstOffset) + 1;
      const bytes = [batches ?? []].flat().reduce((sum, { length }) => sum + length, 0);
      yield { topic, records, bytes };
    }
  }
}

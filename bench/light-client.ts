/** Sends one prebuilt Produce request over and over, so that the broker sets the rate. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { type Address, CLIENT_ID, withWire } from '../compat/harness/wire.ts';
import { decodeResponse, encodeRequest } from '../src/protocol/frames.ts';
import { Fetch } from '../src/protocol/messages/fetch.ts';
import { Produce } from '../src/protocol/messages/produce.ts';
import { batchesIn } from '../src/protocol/records/batch.ts';
import { At } from '../src/protocol/records/layout.ts';
import { batchOf } from './topics.ts';

const VERSION = 9;
/** Kafka's idempotent producer allows at most this many requests in flight. */
const IN_FLIGHT = 5;

export interface LightLoad {
  readonly topic: string;
  readonly recordBytes: number;
  readonly recordsPerBatch: number;
  readonly batches: number;
}

/**
 * Produces to partition 0 with acks=all, and returns the records per second. It checks each offset, and reads the last
 * batch back.
 */
export function lightRate(
  address: Address,
  { topic, recordBytes, recordsPerBatch, batches }: LightLoad,
): Promise<number> {
  const records = batchOf(Array.from({ length: recordsPerBatch }, () => randomBytes(recordBytes)));
  const topicData = [{ name: topic, partitionData: [{ index: 0, records }] }];
  const header = { version: VERSION, correlationId: 0, clientId: CLIENT_ID };
  const frame = encodeRequest(Produce, header, { acks: -1, timeoutMs: 30_000, topicData });

  return withWire(address, async (wire) => {
    const startedMs = performance.now();
    let lastOffset: bigint | undefined;
    for (let [sent, answered] = [0, 0]; answered < batches; answered++) {
      for (; sent < Math.min(batches, answered + IN_FLIGHT); sent++) wire.write(frame);
      const { responses } = decodeResponse(Produce, VERSION, await wire.read()).response;
      const { errorCode, baseOffset } = responses[0]!.partitionResponses[0]!;
      assert.equal(errorCode, 0, 'A batch was refused');
      if (lastOffset !== undefined) assert.equal(baseOffset, lastOffset + BigInt(recordsPerBatch));
      lastOffset = baseOffset;
    }
    const seconds = (performance.now() - startedMs) / 1000;

    const topics = [{ topic, partitions: [{ fetchOffset: lastOffset, partitionMaxBytes: records.length }] }];
    const { responses } = await wire.call(Fetch, 12, { topics });
    const [stored] = batchesIn(responses[0]!.partitions[0]!.records!);
    assert.ok(
      stored?.bytes.subarray(At.magic).equals(records.subarray(At.magic)),
      'The last batch reads back changed',
    );
    return (batches * recordsPerBatch) / seconds;
  });
}

/** Checks a broker with kafkajs and every compression codec. */
import type { ConnectionOptions } from 'node:tls';
import kafkajs, { type EachMessagePayload } from 'kafkajs';
import { compress, decompress } from '../../src/protocol/compression/index.ts';

const { CompressionCodecs, CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs;
const CODECS = {
  gzip: CompressionTypes.GZIP,
  snappy: CompressionTypes.Snappy,
  lz4: CompressionTypes.LZ4,
  zstd: CompressionTypes.ZSTD,
} as const;

// kafkajs brings only gzip.
for (const codec of ['snappy', 'lz4', 'zstd'] as const) {
  CompressionCodecs[CODECS[codec]] = () => ({
    compress: ({ buffer }: { buffer: Buffer }) => compress(codec, buffer),
    decompress: (bytes: Buffer) => decompress(codec, bytes, 2 ** 20),
  });
}

/** Sends a record with each codec. Returns the codecs whose record a group then read, and the errors of the other codecs. */
export async function roundTrip(
  address: string,
  ssl?: ConnectionOptions,
): Promise<{ read: string[]; refused: Record<string, string> }> {
  const kafka = new Kafka({ brokers: [address], ssl, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const refused: Record<string, string> = {};
  for (const [codec, compression] of Object.entries(CODECS)) {
    // The value is padded, because LZ4 would store a short value uncompressed.
    const value = codec.padEnd(200);
    await producer
      .send({ topic: 'orders', compression, messages: [{ value }] })
      .catch(({ type }: { type: string }) => (refused[codec] = type));
  }
  await producer.send({ topic: 'orders', messages: [{ value: null }] });
  await producer.disconnect();

  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  const read: string[] = [];
  await new Promise<void>((resolve, reject) => {
    const eachMessage = async ({ message: { value } }: EachMessagePayload): Promise<void> => {
      if (value) read.push(String(value).trim());
      else resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  await consumer.disconnect();
  return { read, refused };
}

export const EVERY_CODEC = { read: Object.keys(CODECS), refused: {} };

import { once } from 'node:events';
import { connect } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { onTestFinished } from 'vitest';
import { Broker } from '../../src/broker/broker.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { decodeResponse, encodeRequest } from '../../src/protocol/frames.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { keptLog } from './fixtures.ts';

/** Starts a lone broker on the disk, clock and network that the test chooses, and connects a raw client to it. */
export async function brokerOn({
  disk = new MemoryDisk(realClock),
  clock = realClock,
  net,
  topics = {},
  ...input
} = {}) {
  const specs = Object.entries(topics).map(([name, config]) => ({ name, partitions: 1, config }));
  const config = resolveConfig({ port: 0, dataDir: '/data', topics: specs, ...input });
  const { lines, notes, logger } = keptLog();
  const broker = await Broker.start({ config, host: { clock, disk, random: realRandom }, logger, net });
  onTestFinished(() => broker.close());
  const dial = () => rawClient(broker.addresses[0]);
  return { broker, disk, lines, notes, dial, client: await dial(), root: config.logDirs[0] };
}

/** Connects a client that sends single requests over one socket. `tls` holds the options for Node's `tls.connect`. */
export async function rawClient({ host, port, tls, clientId = 'test' }) {
  const socket = tls
    ? connectTls({ host, port, ...tls }).setNoDelay()
    : connect({ host, port, noDelay: true });
  onTestFinished(() => void socket.destroy());
  socket.on('error', () => {});
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, tls ? 'secureConnect' : 'connect');

  const waiting = [];
  let [chunks, byteCount] = [[], 0];
  socket.on('data', (chunk) => {
    chunks.push(chunk);
    byteCount += chunk.length;
    while (byteCount >= 4) {
      const size = 4 + Buffer.concat(chunks, 4).readInt32BE(0);
      if (byteCount < size) break;
      const all = Buffer.concat(chunks);
      [chunks, byteCount] = [[all.subarray(size)], byteCount - size];
      waiting.shift()(all.subarray(4, size));
    }
  });

  const frame = (api, version, request) =>
    encodeRequest(api, { version, correlationId: 7, clientId }, request);
  const reply = (api, version) =>
    new Promise((resolve) => waiting.push(resolve)).then(
      (bytes) => decodeResponse(api, version, bytes).response,
    );
  function call(api, version, request) {
    socket.write(frame(api, version, request));
    return reply(api, version);
  }
  async function produce(name, batch, acks = -1) {
    return (await call(Produce, 9, produceRequest(name, batch, acks))).responses[0].partitionResponses[0];
  }
  async function fetch(topic, fetchOffset = 0, options = {}) {
    const topics = [{ topic, partitions: [{ fetchOffset, partitionMaxBytes: 2 ** 30 }] }];
    return (await call(Fetch, 12, { topics, ...options })).responses[0].partitions[0];
  }
  async function values(topic, fetchOffset = 0) {
    const records = [...batchesIn((await fetch(topic, fetchOffset)).records)].flatMap((batch) => [
      ...batch.records(),
    ]);
    const last = records.at(-1);
    return last
      ? [...records.map(({ value }) => String(value)), ...(await values(topic, last.offset + 1))]
      : [];
  }
  async function create(name, numPartitions = 1) {
    return (await call(CreateTopics, 7, { topics: [{ name, numPartitions, replicationFactor: 1 }] }))
      .topics[0];
  }
  return { socket, closed, frame, reply, call, create, produce, fetch, values };
}

export function produceRequest(name, batch, acks = -1) {
  return {
    acks,
    timeoutMs: 30_000,
    topicData: [{ name, partitionData: [{ index: 0, records: batch.bytes }] }],
  };
}

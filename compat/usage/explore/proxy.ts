/** A proxy on loopback that makes one of `explore`'s faults in front of any broker, with nothing but its protocol. */
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { Reader } from '../../../src/protocol/codec/reader.ts';
import { readRequestBody, readRequestHeader, SIZE_BYTES } from '../../../src/protocol/frames.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import { LOOPBACK } from '../../harness/broker.ts';
import { type Address, withWire } from '../../harness/wire.ts';

/** Each strikes the first request of its API. */
const APIS = { 'lost-reply': Produce, 'lost-request': Produce, rebalance: OffsetCommit };
export type ProxyFault = keyof typeof APIS;

export interface Proxy {
  readonly brokers: string[];
  readonly hasStruck: () => boolean;
  readonly close: () => void;
}

async function* framesOf(socket: Socket): AsyncGenerator<Buffer> {
  let unread = Buffer.alloc(0);
  for await (const bytes of socket) {
    unread = Buffer.concat([unread, bytes as Buffer]);
    while (unread.length >= SIZE_BYTES && unread.length >= SIZE_BYTES + unread.readInt32BE()) {
      const end = SIZE_BYTES + unread.readInt32BE();
      yield unread.subarray(0, end);
      unread = unread.subarray(end);
    }
  }
}

/** Metadata and FindCoordinator name a broker by its host, which is followed by its port as an i32. */
function addressBytes(port: number): Buffer {
  const bytes = Buffer.from(`${LOOPBACK}port`);
  bytes.writeInt32BE(port, LOOPBACK.length);
  return bytes;
}

export async function startProxy(broker: Address, fault: ProxyFault | undefined): Promise<Proxy> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const sockets: Socket[] = [];
  let hasStruck = false;

  server.on('connection', (client) => {
    const upstream = connect(broker.port, broker.host);
    sockets.push(client, upstream);
    let lostCorrelationId: number | undefined;

    async function forwardRequests(): Promise<void> {
      for await (const frame of framesOf(client)) {
        const reader = new Reader(frame.subarray(SIZE_BYTES));
        const { apiKey, version, correlationId } = readRequestHeader(reader);
        if (fault && !hasStruck && apiKey === APIS[fault].key) {
          hasStruck = true;
          if (fault === 'lost-request') return;
          if (fault === 'lost-reply') lostCorrelationId = correlationId;
          else {
            const { groupId, memberId } = readRequestBody(OffsetCommit, version, reader);
            await withWire(broker, (wire) => wire.call(LeaveGroup, 3, { groupId, members: [{ memberId }] }));
          }
        }
        upstream.write(frame);
      }
    }

    async function forwardReplies(): Promise<void> {
      for await (const frame of framesOf(upstream)) {
        if (frame.readInt32BE(SIZE_BYTES) === lostCorrelationId) return;
        const position = frame.indexOf(addressBytes(broker.port));
        if (position >= 0) addressBytes(port).copy(frame, position);
        client.write(frame);
      }
    }

    // However one direction ends, both sides lose their connection.
    void Promise.race([forwardRequests(), forwardReplies()])
      .catch(() => {})
      .finally(() => [client, upstream].forEach((socket) => socket.destroy()));
  });

  return {
    brokers: [`${LOOPBACK}:${port}`],
    hasStruck: () => hasStruck,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

import assert from 'node:assert/strict';
import { connect, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import type { Api, Init } from '../../src/protocol/codec/schema.ts';
import { decodeResponse, encodeResponse, encodeRequest, SIZE_BYTES } from '../../src/protocol/frames.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tls?: ConnectionOptions;
}

export const CLIENT_ID = 'compat';

/** No response to a scenario is this large, and neither is the metadata of a large cluster. */
const MAX_UNREAD_BYTES = 256 * 1024 * 1024;
/** No scenario pipelines this many requests. */
const MAX_UNREAD_FRAMES = 10_000;

export class ConnectionClosedError extends Error {
  override readonly name = 'ConnectionClosedError';
}

/** Decodes a response, and fails unless encoding the decoded values gives exactly the same bytes. */
export function checkedReply<Response>(
  api: Api<unknown, Response>,
  version: number,
  correlationId: number,
  frame: Buffer,
): Response {
  const label = `The ${api.name} v${version} reply`;
  const decoded = decodeResponse(api, version, frame);
  assert.equal(decoded.correlationId, correlationId, `${label} has another request's correlation id`);
  assert.equal(decoded.unreadBytes, 0, `${label} has bytes after its last field`);
  const chunks = encodeResponse(api, version, correlationId, decoded.response as Init<Response>) as Buffer[];
  assert.ok(Buffer.concat(chunks).subarray(SIZE_BYTES).equals(frame), `${label} re-encodes to other bytes`);
  return decoded.response;
}

/** What a scenario's connection sends through: one socket, or the router of `ottla-compat`. */
export interface Transport {
  nextCorrelationId(): number;
  /** Returns the version to send a request in, when the scenario asks for `version`. */
  versionFor(api: Api<unknown, unknown>, version: number, request: unknown): number;
  /** Sends an encoded request, and decodes its response. */
  exchange<Response>(
    api: Api<unknown, Response>,
    version: number,
    frame: Buffer,
    request: unknown,
  ): Promise<Response>;
  write(bytes: Buffer): void;
  read(): Promise<Buffer>;
  /** Decodes the response to a frame that was sent with `write`. */
  replyTo<Response>(frame: Buffer, api: Api<unknown, Response>, version: number): Promise<Response>;
  close(): void;
}

export function correlationIdOf(requestFrame: Buffer): number {
  return requestFrame.readInt32BE(8);
}

/** A socket that cuts replies into frames and hands them out in order. It records nothing. */
export class Wire implements Transport {
  readonly #socket: Socket;
  readonly #frames: Buffer[] = [];
  readonly #readers: ((frame: Buffer | null) => void)[] = [];
  #unread: Buffer[] = [];
  #unreadBytes = 0;
  #framesBytes = 0;
  #closure: ConnectionClosedError | undefined;
  #correlationId = 0;

  constructor(
    { host, port, tls }: Address,
    socket: Socket = tls ? connectTls({ host, port, ...tls }) : connect({ host, port, noDelay: true }),
  ) {
    let cause: Error | undefined;
    this.#socket = socket
      .on('data', (bytes: Buffer) => this.#receive(bytes))
      .on('error', (error) => (cause = error))
      .on('close', () => {
        const reason = cause ? `: ${cause.message}` : '';
        this.#closure = new ConnectionClosedError(`The connection to ${host}:${port} closed${reason}`);
        for (const reader of this.#readers.splice(0)) reader(null);
      });
  }

  nextCorrelationId(): number {
    return ++this.#correlationId;
  }

  versionFor(_api: Api<unknown, unknown>, version: number): number {
    return version;
  }

  exchange<Response>(api: Api<unknown, Response>, version: number, frame: Buffer): Promise<Response> {
    this.write(frame);
    return this.replyTo(frame, api, version);
  }

  async replyTo<Response>(frame: Buffer, api: Api<unknown, Response>, version: number): Promise<Response> {
    return checkedReply(api, version, correlationIdOf(frame), await this.read());
  }

  write(bytes: Buffer): void {
    this.#socket.write(bytes);
  }

  /**
   * Returns the next response without its size field. Rejects with ConnectionClosedError if the connection closes
   * first.
   */
  async read(): Promise<Buffer> {
    this.#framesBytes -= this.#frames[0]?.length ?? 0;
    const frame =
      this.#frames.shift() ??
      (this.#closure ? null : await new Promise<Buffer | null>((resolve) => this.#readers.push(resolve)));
    if (frame === null) throw new ConnectionClosedError(this.#closure?.message);
    return frame;
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: Init<NoInfer<Request>>,
  ): Promise<Response> {
    const correlationId = this.nextCorrelationId();
    return this.exchange(
      api,
      version,
      encodeRequest(api, { version, correlationId, clientId: CLIENT_ID }, request),
    );
  }

  close(): void {
    this.#socket.destroy();
  }

  #receive(bytes: Buffer): void {
    this.#unread.push(bytes);
    this.#unreadBytes += bytes.length;
    while (this.#unreadBytes >= SIZE_BYTES) {
      const end = SIZE_BYTES + Buffer.concat(this.#unread, SIZE_BYTES).readUInt32BE();
      if (this.#framesBytes + end > MAX_UNREAD_BYTES || this.#frames.length > MAX_UNREAD_FRAMES) {
        this.#socket.destroy(new Error("the broker sent bytes that are not Kafka's protocol"));
        return;
      }
      if (this.#unreadBytes < end) return;
      const unread = this.#unread.length === 1 ? this.#unread[0]! : Buffer.concat(this.#unread);
      const frame = unread.subarray(SIZE_BYTES, end);
      this.#unreadBytes -= end;
      this.#unread = this.#unreadBytes > 0 ? [unread.subarray(end)] : [];
      const reader = this.#readers.shift();
      if (reader) reader(frame);
      else {
        this.#frames.push(frame);
        this.#framesBytes += frame.length;
      }
    }
  }
}

/** Runs `work` with a new connection, and closes that afterwards. */
export async function withWire<T>(address: Address, work: (wire: Wire) => Promise<T>): Promise<T> {
  const wire = new Wire(address);
  try {
    return await work(wire);
  } finally {
    wire.close();
  }
}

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

/** A socket that cuts replies into frames and hands them out in order. It records nothing. */
export class Wire {
  readonly #socket: Socket;
  readonly #frames: Buffer[] = [];
  readonly #readers: ((frame: Buffer | null) => void)[] = [];
  #unread: Buffer = Buffer.alloc(0);
  #closure: ConnectionClosedError | undefined;
  #correlationId = 0;

  constructor({ host, port, tls }: Address) {
    let cause: Error | undefined;
    this.#socket = (tls ? connectTls({ host, port, ...tls }) : connect({ host, port, noDelay: true }))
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

  write(bytes: Buffer): void {
    this.#socket.write(bytes);
  }

  /**
   * Returns the next response without its size field. Rejects with ConnectionClosedError if the connection closes
   * first.
   */
  async read(): Promise<Buffer> {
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
    this.write(encodeRequest(api, { version, correlationId, clientId: CLIENT_ID }, request));
    return checkedReply(api, version, correlationId, await this.read());
  }

  close(): void {
    this.#socket.destroy();
  }

  #receive(bytes: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, bytes]);
    while (this.#unread.length >= SIZE_BYTES) {
      const end = SIZE_BYTES + this.#unread.readUInt32BE();
      if (this.#unread.length < end) return;
      const frame = this.#unread.subarray(SIZE_BYTES, end);
      this.#unread = this.#unread.subarray(end);
      const reader = this.#readers.shift();
      if (reader) reader(frame);
      else this.#frames.push(frame);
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

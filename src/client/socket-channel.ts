import { UserError } from '../host/errors.ts';
import { type Channel, unreachable } from '../network/channel.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type Address, Connection } from './connection.ts';
import type { ClientSecurity } from './security.ts';

/** For each API. Calls beyond these queue on the connection that has the fewest. */
const MAX_CONNECTIONS = 16;

export interface Dialling {
  readonly security: ClientSecurity;
  readonly clientId: string;
  /** A call fails once the node has been silent for so long. */
  readonly silenceMs: number;
}

interface Line {
  readonly connection: Connection;
  callCount: number;
}

/**
 * Calls to a node in another process. A node serves a connection's requests one at a time, so overlapping calls get a
 * connection each, and those of one API never wait for those of another.
 */
export class SocketChannel implements Channel {
  readonly address: Address;
  readonly #dialling: Dialling;
  /** By API key. */
  readonly #lines = new Map<number, Line[]>();
  #isClosed = false;

  constructor({ host, port }: Address, dialling: Dialling) {
    this.address = { host, port };
    this.#dialling = dialling;
  }

  /** The default version is the newest that both ends have. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    if (this.#isClosed) throw unreachable('The connection was given up.');
    const line = this.#lineFor(api.key);
    line.callCount++;
    try {
      return await line.connection.call(api, request, version);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // The fix that ends such a message names the flags of a command.
      throw unreachable(`${error.message.replace(/; [^;]*$/, '').replace('a broker at ', '')}.`);
    } finally {
      line.callCount--;
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const lines of this.#lines.values()) for (const { connection } of lines) connection.close();
    this.#lines.clear();
  }

  #lineFor(apiKey: number): Line {
    const lines = (this.#lines.get(apiKey) ?? []).filter(({ connection }) => !connection.isClosed);
    this.#lines.set(apiKey, lines);
    const [freest] = lines.toSorted((one, other) => one.callCount - other.callCount);
    if (freest && (freest.callCount === 0 || lines.length >= MAX_CONNECTIONS)) return freest;
    const options = { ...this.#dialling, newestVersions: new Map<number, number>(), fix: '' };
    const line = { connection: new Connection(this.address, options), callCount: 0 };
    lines.push(line);
    return line;
  }
}

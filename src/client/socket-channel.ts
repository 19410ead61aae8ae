import { type Channel, unreachableError } from '../network/channel.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type Address, Connection } from './connection.ts';
import { ClientError } from './errors.ts';
import type { ClientSecurity } from './security.ts';

/** When an API has this many busy connections, a further call waits on the connection that has the fewest calls. */
const MAX_CONNECTIONS_PER_API = 16;

export interface SocketChannelOptions {
  readonly security: ClientSecurity;
  readonly clientId: string;
  /** A call fails if no byte arrives from the node for this long. */
  readonly idleTimeoutMs: number;
}

interface PooledConnection {
  readonly connection: Connection;
  callCount: number;
}

/**
 * Sends requests to a node in another process. A node handles the requests of one connection one at a time, so each
 * overlapping call gets its own connection. Each API has its own pool of connections, so a call never waits for the
 * calls of another API.
 */
export class SocketChannel implements Channel {
  readonly address: Address;
  readonly #options: SocketChannelOptions;
  /** The connections, by API key. */
  readonly #pools = new Map<number, PooledConnection[]>();
  #isClosed = false;

  constructor({ host, port }: Address, options: SocketChannelOptions) {
    this.address = { host, port };
    this.#options = options;
  }

  /** Sends a request. By default it uses the highest version that both nodes support. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version?: number,
  ): Promise<Response> {
    if (this.#isClosed) throw unreachableError('The channel is closed.');
    const pooled = this.#chooseConnection(api.key);
    pooled.callCount++;
    try {
      return await pooled.connection.call(api, request, version);
    } catch (error) {
      throw error instanceof ClientError ? unreachableError(error.message) : error;
    } finally {
      pooled.callCount--;
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const pool of this.#pools.values()) for (const { connection } of pool) connection.close();
    this.#pools.clear();
  }

  #chooseConnection(apiKey: number): PooledConnection {
    const pool = (this.#pools.get(apiKey) ?? []).filter(({ connection }) => !connection.isClosed);
    this.#pools.set(apiKey, pool);
    const [leastBusy] = pool.toSorted((one, other) => one.callCount - other.callCount);
    if (leastBusy && (leastBusy.callCount === 0 || pool.length >= MAX_CONNECTIONS_PER_API)) return leastBusy;
    const pooled = { connection: new Connection(this.address, this.#options), callCount: 0 };
    pool.push(pooled);
    return pooled;
  }
}

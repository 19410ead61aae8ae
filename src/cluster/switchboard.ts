import { systemErrorCode } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type Channel, LocalChannel, unreachableError } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';

/**
 * Stands for a TCP connection between two nodes. It lasts until it is closed, and the next call then opens a new one.
 */
interface Connection {
  readonly from: number;
  readonly to: number;
  /**
   * This is undefined once the connection is closed. The caller may still hold the connection, and that must not keep a
   * stopped node in memory.
   */
  channel: LocalChannel | undefined;
  /** The `reject` function of each call that waits for its response. */
  readonly pendingCalls: Set<(error: Error) => void>;
}

/**
 * The network between the nodes of a local cluster. Requests are encoded as for a socket, but stay within the process.
 */
export class Switchboard {
  readonly #dispatches = new Map<number, Dispatch>();
  readonly #isolated = new Set<number>();
  readonly #connections = new Set<Connection>();

  addNode(nodeId: number, dispatch: Dispatch): void {
    this.#dispatches.set(nodeId, dispatch);
  }

  removeNode(nodeId: number): void {
    this.#dispatches.delete(nodeId);
    this.closeConnections((_from, to) => to === nodeId);
  }

  isolate(nodeId: number): void {
    this.#isolated.add(nodeId);
    this.closeConnections((from, to) => from === nodeId || to === nodeId);
  }

  rejoin(nodeId: number): void {
    this.#isolated.delete(nodeId);
  }

  isIsolated(nodeId: number): boolean {
    return this.#isolated.has(nodeId);
  }

  /** Returns a node's request dispatcher, or undefined while that node is down or isolated. */
  connectedDispatch(nodeId: number): Dispatch | undefined {
    return this.#isolated.has(nodeId) ? undefined : this.#dispatches.get(nodeId);
  }

  channel(from: number, to: number): Channel {
    let connection: Connection | undefined;
    let isClosed = false;
    return {
      call: async (api, request, version) => {
        if (isClosed) throw unreachableError('This node is stopping.');
        if (!connection?.channel) connection = this.#connect(from, to);
        return this.#call(connection, api, request, version);
      },
      close: () => {
        isClosed = true;
        if (connection) this.#close(connection);
      },
    };
  }

  /** Closes the connections that match. Their pending calls fail, and the receiving node sees its peer disconnect. */
  protected closeConnections(matches: (from: number, to: number) => boolean): void {
    for (const connection of this.#connections)
      if (matches(connection.from, connection.to)) this.#close(connection);
  }

  /**
   * This hook is awaited before each request and each response is delivered. A simulation overrides it to delay
   * messages, or to lose them by rejecting.
   */
  protected beforeDelivery(_from: number, _to: number): Promise<void> | undefined {
    return undefined;
  }

  #connect(from: number, to: number): Connection {
    const dispatch = this.#dispatches.get(to);
    if (!dispatch) throw unreachableError(`Node ${to} is down.`);
    if (this.#isolated.has(from) || this.#isolated.has(to))
      throw unreachableError(`Node ${to} is out of reach.`);
    const connection = {
      from,
      to,
      channel: new LocalChannel(dispatch),
      pendingCalls: new Set<(error: Error) => void>(),
    };
    this.#connections.add(connection);
    return connection;
  }

  #call<Request, Response>(
    connection: Connection,
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number | undefined,
  ): Promise<Response> {
    const exchange = async (): Promise<Response> => {
      await this.beforeDelivery(connection.from, connection.to);
      if (!connection.channel) throw connectionLost(connection);
      const response = await connection.channel.call(api, request, version).catch((error: unknown) => {
        // A segment file of the response could not be read. A real broker closes the socket in that case.
        throw systemErrorCode(error) === undefined ? error : connectionLost(connection);
      });
      await this.beforeDelivery(connection.to, connection.from);
      return response;
    };
    return new Promise((resolve, reject) => {
      connection.pendingCalls.add(reject);
      void exchange()
        .then(resolve, reject)
        .finally(() => connection.pendingCalls.delete(reject));
    });
  }

  #close(connection: Connection): void {
    this.#connections.delete(connection);
    for (const reject of connection.pendingCalls) reject(connectionLost(connection));
    connection.channel?.close();
    connection.channel = undefined;
  }
}

const connectionLost = ({ to }: Connection): Error =>
  unreachableError(`The connection to node ${to} was lost.`);

import { systemErrorCode } from '../host/errors.ts';
import type { Api, Init } from '../protocol/codec/schema.ts';
import { type Channel, LocalChannel, unreachable } from '../network/channel.ts';
import type { Dispatch } from '../network/dispatch.ts';

/** What a connection is between two processes: it lasts until it is cut, and a new one takes its place. */
interface Line {
  readonly from: number;
  readonly to: number;
  /** Undefined once the line has ended. Its caller still holds the line, and must not keep a stopped node in memory. */
  channel: LocalChannel | undefined;
  readonly waiting: Set<(error: Error) => void>;
}

/** The network between the nodes of a cluster in one process. */
export class Switchboard {
  readonly #dispatches = new Map<number, Dispatch>();
  readonly #isolated = new Set<number>();
  readonly #lines = new Set<Line>();

  plug(nodeId: number, dispatch: Dispatch): void {
    this.#dispatches.set(nodeId, dispatch);
  }

  unplug(nodeId: number): void {
    this.#dispatches.delete(nodeId);
    this.cut((_from, to) => to === nodeId);
  }

  isolate(nodeId: number): void {
    this.#isolated.add(nodeId);
    this.cut((from, to) => from === nodeId || to === nodeId);
  }

  rejoin(nodeId: number): void {
    this.#isolated.delete(nodeId);
  }

  isIsolated(nodeId: number): boolean {
    return this.#isolated.has(nodeId);
  }

  /** Undefined while that node is down or isolated. */
  dispatchOf(nodeId: number): Dispatch | undefined {
    return this.#isolated.has(nodeId) ? undefined : this.#dispatches.get(nodeId);
  }

  channel(from: number, to: number): Channel {
    let line: Line | undefined;
    let isClosed = false;
    return {
      call: async (api, request, version) => {
        if (isClosed) throw unreachable('This node is stopping.');
        if (!line?.channel) line = this.#connect(from, to);
        return this.#call(line, api, request, version);
      },
      close: () => {
        isClosed = true;
        if (line) this.#end(line);
      },
    };
  }

  /** Ends the lines that match. Their calls fail, and each end sees the other go. */
  protected cut(matches: (from: number, to: number) => boolean): void {
    for (const line of this.#lines) if (matches(line.from, line.to)) this.#end(line);
  }

  /** Awaited before each request and each reply. A simulation delays them here, or loses them by rejecting. */
  protected transit(_from: number, _to: number): Promise<void> | undefined {
    return undefined;
  }

  #connect(from: number, to: number): Line {
    const dispatch = this.#dispatches.get(to);
    if (!dispatch) throw unreachable(`Node ${to} is down.`);
    if (this.#isolated.has(from) || this.#isolated.has(to)) throw unreachable(`Node ${to} is out of reach.`);
    const line = {
      from,
      to,
      channel: new LocalChannel(dispatch),
      waiting: new Set<(error: Error) => void>(),
    };
    this.#lines.add(line);
    return line;
  }

  #call<Request, Response>(
    line: Line,
    api: Api<Request, Response>,
    request: Init<NoInfer<Request>>,
    version: number | undefined,
  ): Promise<Response> {
    const exchange = async (): Promise<Response> => {
      await this.transit(line.from, line.to);
      if (!line.channel) throw lost(line);
      const response = await line.channel.call(api, request, version).catch((error: unknown) => {
        // As on a socket, whose sender hangs up when a reply's file is gone.
        throw systemErrorCode(error) === undefined ? error : lost(line);
      });
      await this.transit(line.to, line.from);
      return response;
    };
    return new Promise((resolve, reject) => {
      line.waiting.add(reject);
      void exchange()
        .then(resolve, reject)
        .finally(() => line.waiting.delete(reject));
    });
  }

  #end(line: Line): void {
    this.#lines.delete(line);
    for (const reject of line.waiting) reject(lost(line));
    line.channel?.close();
    line.channel = undefined;
  }
}

const lost = ({ to }: Line): Error => unreachable(`The connection to node ${to} was lost.`);

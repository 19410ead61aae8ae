import type { Context, Node } from '../api/handler.ts';
import { ADMIN_CLIENT_ID } from '../client/client-ids.ts';
import { type DecodedRequest, DISCONNECT, type RequestInterceptor } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { ProduceRequest } from '../protocol/messages/produce.ts';
import { quoteIfNeeded } from '../admin/names.ts';
import { count } from '../host/wording.ts';
import { readFaultOptions } from './fault-rule.ts';
import type { Selection } from './fault-selection.ts';
import { FaultTarget, type GroupOfFetch } from './fault-target.ts';
import type { FaultOptions } from './types.ts';
import { nextLoopTurn } from './waits.ts';

/** How many faults that have ended are still listed, with their hits. */
export const MAX_ENDED_FAULTS = 100;

export interface InjectedFault {
  readonly id: number;
  readonly options: FaultOptions;
  hits: number;
  /** Whether the fault can still apply. */
  isActive: boolean;
  /** The value of `Faults.changeCount` after this fault's latest change. */
  changedAt: number;
}

const selectionOf = ({ group, topic, partition }: FaultOptions): Selection => ({ group, topic, partition });

/** Copies a Produce request's records. They point into the connection's read buffer, which the next read overwrites. */
export function copyRecords({ topicData }: ProduceRequest): void {
  for (const { partitionData } of topicData)
    for (const data of partitionData) data.records &&= Buffer.from(data.records);
}

function describeTarget({ api, group, topic, partition }: FaultOptions): string {
  const index = partition === undefined ? '' : `partition ${partition}`;
  const name = topic === undefined ? '' : quoteIfNeeded(topic);
  const subject = [index, name].filter(Boolean).join(' of ');
  return `${api}${subject && ` for ${subject}`}${group === undefined ? '' : ` of group ${quoteIfNeeded(group)}`}`;
}

/** The faults that a test has injected. While there are no faults, the only cost for a request is one comparison. */
export class Faults implements RequestInterceptor<Node> {
  /** The faults that can still apply, in the order in which they were added. */
  readonly #active = new Set<InjectedFault>();
  readonly #ended: InjectedFault[] = [];
  /** For each delayed request, the function that ends its delay, and the fault that caused the delay. */
  readonly #delayedRequests = new Map<() => void, InjectedFault>();
  readonly #listeners = new Set<() => void>();
  readonly #isUp: (node: Node) => boolean;
  readonly #groupOfFetch: GroupOfFetch;
  #lastId = 0;
  #changeCount = 0;

  /**
   * `isUp` returns false once a node has begun to stop. A request that was delayed on that node is then
   * dropped.
   */
  constructor(isUp: (node: Node) => boolean, groupOfFetch: GroupOfFetch) {
    this.#isUp = isUp;
    this.#groupOfFetch = groupOfFetch;
  }

  get changeCount(): number {
    return this.#changeCount;
  }

  /** Returns the faults that are active or delay a request, and the latest that have ended, oldest first. */
  list(): InjectedFault[] {
    const all = new Set([...this.#ended, ...this.#active, ...this.#delayedRequests.values()]);
    return [...all].sort((a, b) => a.id - b.id);
  }

  /** Calls `listener` when a fault is added, applies or ends. Returns the function that ends the subscription. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  add(given: unknown): InjectedFault {
    const options = readFaultOptions(given);
    const fault = { id: ++this.#lastId, options, hits: 0, isActive: true, changedAt: 0 };
    this.#active.add(fault);
    this.#changed(fault);
    return fault;
  }

  remove(fault: InjectedFault): void {
    this.#end(fault);
    for (const [release, owner] of this.#delayedRequests) if (owner === fault) release();
  }

  clear(): void {
    for (const fault of this.#active) this.#end(fault);
    for (const release of this.#delayedRequests.keys()) release();
  }

  /**
   * Describes the faults that have applied and are still active, for the message of a wait that has timed
   * out.
   */
  *describeActive(): Generator<string> {
    for (const { options, hits } of new Set([...this.#active, ...this.#delayedRequests.values()])) {
      if (hits > 0)
        yield `an injected fault has affected ${describeTarget(options)} ${count(hits, 'time')}, and is still active`;
    }
  }

  get isActive(): boolean {
    return this.#active.size > 0;
  }

  /** Applies the first fault that matches a client's request. Requests from the broker's own process never match. */
  intercept(request: DecodedRequest<Node>, handle: (body: unknown) => unknown): unknown {
    const { body, context } = request;
    if (isInProcess(context.peer)) return handle(body);
    const candidates = [...this.#active].filter(
      ({ options: { api, clientId } }) =>
        api === request.api.name &&
        (clientId === undefined ? context.clientId !== ADMIN_CLIENT_ID : clientId === context.clientId),
    );
    if (candidates.length === 0) return handle(body);
    const target = new FaultTarget(request, handle, this.#groupOfFetch);
    const fault = candidates.find(
      ({ options }) =>
        target.matches(selectionOf(options)) && (!options.error || target.canFail(ErrorCode[options.error])),
    );
    if (!fault) return handle(body);
    const { api, times, error, delayMs, disconnect } = fault.options;
    if (++fault.hits === times) this.#end(fault);
    this.#changed(fault);

    if (delayMs !== undefined && api === 'Produce') copyRecords(body as ProduceRequest);
    if (delayMs !== undefined)
      return this.#delay(fault, context).then(() => (this.#isUp(context.node) ? handle(body) : DISCONNECT));
    const outcome = error
      ? target.fail(ErrorCode[error], selectionOf(fault.options))
      : Promise.resolve(disconnect === 'after' && handle(body)).then(() => DISCONNECT);
    return outcome.finally(() => this.#untilReported());
  }

  /** Lets the listeners send a hit to other processes first, so that `hits` is current once a client sees the fault. */
  async #untilReported(): Promise<void> {
    for (let turn = 0; turn < 2 && this.#listeners.size > 0; turn++) await nextLoopTurn();
  }

  #delay(fault: InjectedFault, { node, peer }: Context): Promise<void> {
    return new Promise((resolve) => {
      const release = (): void => {
        timer.cancel();
        stopWatching();
        this.#delayedRequests.delete(release);
        resolve();
      };
      const timer = node.clock.after(fault.options.delayMs ?? 0, release);
      const stopWatching = peer.onClose(release);
      this.#delayedRequests.set(release, fault);
    });
  }

  #end(fault: InjectedFault): void {
    if (!this.#active.delete(fault)) return;
    fault.isActive = false;
    if (this.#ended.push(fault) > MAX_ENDED_FAULTS) this.#ended.shift();
    this.#changed(fault);
  }

  #changed(fault: InjectedFault): void {
    fault.changedAt = ++this.#changeCount;
    for (const listener of this.#listeners) listener();
  }
}

/** Sees each request of one run. It lists the fault points, and applies the run's faults when their requests come. */
import type { Node } from '../api/handler.ts';
import { ADMIN_CLIENT_ID } from '../client/client-ids.ts';
import { DISCONNECT, type RequestInterceptor } from '../network/dispatch.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { FetchRequest } from '../protocol/messages/fetch.ts';
import type { ProduceRequest } from '../protocol/messages/produce.ts';
import { copyRecords } from '../testing/faults.ts';
import type { ServiceUnderTest } from '../testing/service-under-test.ts';
import type { Waits } from '../testing/waits.ts';
import { type Fault, isInSeries } from './fault.ts';
import { Idleness } from './idleness.ts';
import { matchesPattern } from './names.ts';
import { allowsFault, type Point, pointOf, type Request } from './points.ts';
import { refuse, type Scene, strike } from './strikes.ts';

/**
 * In the dev profile, an empty Fetch is answered after this time. Clients then stop sooner, and an idle one shows sooner
 * that it is idle.
 */
const FETCH_WAIT_MS = 20;

type Handle = (body: unknown) => unknown;

export interface Strike {
  readonly fault: Fault;
  readonly point: Point;
  /** The index of the point in the run. */
  readonly index: number;
}

export class Traffic implements RequestInterceptor<Node> {
  readonly isActive = true;
  readonly points: Point[] = [];
  readonly strikes: Strike[] = [];
  readonly idleness = new Idleness();
  readonly waits: Waits;
  /** What went wrong while a fault was applied. It is Ottla's failure, and not the test's. */
  problem: { readonly error: unknown } | undefined;
  /** Whether a client has joined a group without naming its software, as kafkajs does. */
  hasKafkaJsMembers = false;
  readonly #injected: RequestInterceptor<Node>;
  /** For each fault that has not had its turn, how many requests of its series are still to come, including its own. */
  readonly #countdowns = new Map<Fault, number>();
  readonly #inProgress = new Set<Promise<unknown>>();
  readonly #fetchers = new Set<Peer>();
  #run: { underTest: ServiceUnderTest; onStrike: (strike: Strike) => void } | undefined;
  #isOver = false;

  /** `injected` holds the faults that the test itself injects. */
  constructor(injected: RequestInterceptor<Node>, waits: Waits) {
    this.#injected = injected;
    this.waits = waits;
  }

  begin(faults: readonly Fault[], underTest: ServiceUnderTest, onStrike: (strike: Strike) => void): void {
    for (const fault of faults) this.#countdowns.set(fault, fault.occurrence);
    this.#run = { underTest, onStrike };
  }

  /** From now on, consumers that the test has left running are refused, so that they give up. */
  end(): void {
    this.#isOver = true;
  }

  get isFaultInProgress(): boolean {
    return this.#inProgress.size > 0;
  }

  get hasConsumers(): boolean {
    return [...this.#fetchers].some(({ isClosed }) => !isClosed);
  }

  get hasHadConsumers(): boolean {
    return this.#fetchers.size > 0 || this.points.some(({ kinds }) => kinds.includes('late-join'));
  }

  intercept(request: Request, handle: Handle): unknown {
    const { api, body, context } = request;
    const next: Handle = (given) =>
      this.#injected.isActive ? this.#injected.intercept({ ...request, body: given }, handle) : handle(given);
    if (!this.#run || isInProcess(context.peer) || context.clientId === ADMIN_CLIENT_ID) return next(body);
    this.hasKafkaJsMembers ||= api.name === 'JoinGroup' && context.peer.software === undefined;
    // kafkajs restarts a consumer forever after any retriable error, which would keep the process from ending.
    if (this.#isOver)
      return api.name === 'Fetch'
        ? refuse(request, handle, ErrorCode.TOPIC_AUTHORIZATION_FAILED)
        : next(body);
    if (api.name === 'Fetch') return this.#fetch(request, next);

    const point = pointOf(request);
    const fault = point && this.#pass(point);
    if (fault && api.name === 'Produce') copyRecords(body as ProduceRequest);
    const outcome = fault ? this.#strike(fault, request, () => next(body)) : next(body);
    this.idleness.onRequest(request, point, outcome);
    return outcome;
  }

  /** Only its response shows whether a Fetch is a fault point, or only polling. */
  #fetch(request: Request, next: Handle): unknown {
    const { peer, clientId, node } = request.context;
    const body = request.body as FetchRequest;
    this.#fetchers.add(peer);
    const isShortened = node.config.policies.shortensGroupIntervals && body.minBytes <= 1;
    const handled = next(
      isShortened ? { ...body, maxWaitMs: Math.min(body.maxWaitMs, FETCH_WAIT_MS) } : body,
    );
    const onResponse = (response: unknown): unknown => {
      const point = this.#isOver || peer.isClosed ? undefined : pointOf(request, response);
      const fault = point && this.#pass(point);
      const outcome = fault ? this.#strike(fault, request, () => response, response) : response;
      this.idleness.onRequest(request, point, outcome);
      return outcome;
    };
    if (!(handled instanceof Promise)) return onResponse(handled);
    const mayStrike = [...this.#countdowns.keys()].some(
      (fault) => fault.api === 'Fetch' && matchesPattern(clientId ?? '', fault.clientId),
    );
    if (mayStrike) return handled.then(onResponse);
    // The activity takes any promise other than the handler's own for an injected delay.
    void handled.then(onResponse, () => {});
    return handled;
  }

  /** Notes a point, and returns the fault that strikes it. */
  #pass(point: Point): Fault | undefined {
    const index = this.points.push(point) - 1;
    let due: Fault | undefined;
    for (const [fault, left] of this.#countdowns) {
      if (!isInSeries(point, fault)) continue;
      this.#countdowns.set(fault, left - 1);
      if (left <= 1 && allowsFault(point, fault.kind)) due ??= fault;
      if (left <= 1) this.#countdowns.delete(fault);
    }
    if (!due) return undefined;
    this.strikes.push({ fault: due, point, index });
    this.#run!.onStrike(this.strikes.at(-1)!);
    return due;
  }

  #strike(fault: Fault, request: Request, handle: () => unknown, response?: unknown): Promise<unknown> {
    const { underTest } = this.#run!;
    const track = (work: Promise<unknown>): Promise<unknown> => {
      const guarded = work
        .catch((error: unknown) => {
          if (!underTest.hasEnded && !this.#isOver) this.problem ??= { error };
          return DISCONNECT;
        })
        .finally(() => this.#inProgress.delete(guarded));
      this.#inProgress.add(guarded);
      return guarded;
    };
    const scene: Scene = {
      request,
      response,
      underTest,
      waits: this.waits,
      handle: () => (underTest.isUp(request.context.node) ? handle() : DISCONNECT),
      inBackground: (work) => void track(work),
    };
    return track(strike(fault, scene));
  }
}

import type { Context, Node } from '../api/handler.ts';
import { HANDLERS } from '../api/table.ts';
import { badOption, oneOf, optional, readOptionsArgument, wholeNumber } from '../config/argument-checks.ts';
import { type DecodedRequest, DISCONNECT, type RequestInterceptor } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import { ErrorCode, type ErrorName } from '../protocol/errors.ts';
import type { ProduceRequest } from '../protocol/messages/produce.ts';
import { FaultTarget, TOPIC_APIS } from './fault-target.ts';
import { quoteIfNeeded } from '../admin/names.ts';
import type { Fault } from './types.ts';

const EFFECTS = ['error', 'delayMs', 'disconnect'];

interface Rule {
  readonly api: string;
  readonly topic: string | undefined;
  readonly clientId: string | undefined;
  readonly times: number;
  readonly error: ErrorName | undefined;
  readonly delayMs: number | undefined;
  readonly disconnect: 'before' | 'after' | undefined;
  hits: number;
}

function parseRule(options: unknown): Rule {
  const fields = readOptionsArgument('inject', options, ['api', 'topic', 'clientId', 'times', ...EFFECTS]);
  const api = oneOf(
    'The api option',
    fields.api,
    HANDLERS.map((handler) => handler.api.name),
  );
  if (api === undefined) throw badOption("inject needs an api, such as 'Produce'.");
  if (EFFECTS.filter((name) => name in fields).length !== 1)
    throw badOption('inject needs exactly one of error, delayMs and disconnect.');
  const topic = optional('The topic option', fields.topic, 'string');
  if (topic !== undefined && !TOPIC_APIS.has(api))
    throw badOption(`${api} cannot be chosen by topic; leave that out, or choose by clientId.`);
  const errors = Object.keys(ErrorCode).filter((name) => name !== 'NONE') as ErrorName[];
  return {
    api,
    topic,
    clientId: optional('The clientId option', fields.clientId, 'string'),
    times:
      fields.times === Infinity ? Infinity : (wholeNumber('The times option', fields.times, 1) ?? Infinity),
    error: oneOf('The error option', fields.error, errors),
    delayMs: wholeNumber('The delayMs option', fields.delayMs, 0),
    disconnect: oneOf('The disconnect option', fields.disconnect, ['before', 'after']),
    hits: 0,
  };
}

/** Copies a Produce request's records. They point into the connection's read buffer, which the next read overwrites. */
function copyRecords({ topicData }: ProduceRequest): void {
  for (const { partitionData } of topicData)
    for (const data of partitionData) data.records &&= Buffer.from(data.records);
}

/** The faults that a test has injected. While there are no faults, the only cost for a request is one comparison. */
export class Faults {
  /** The rules that can still apply, in the order in which they were added. */
  readonly #activeRules = new Set<Rule>();
  /** For each delayed request, the function that ends its delay, and the rule that caused the delay. */
  readonly #delayedRequests = new Map<() => void, Rule>();
  readonly #isUp: (node: Node) => boolean;

  /**
   * `isUp` returns false once a node has begun to stop. A request that was delayed on that node is then
   * dropped.
   */
  constructor(isUp: (node: Node) => boolean) {
    this.#isUp = isUp;
  }

  add(options: unknown): Fault {
    const rule = parseRule(options);
    this.#activeRules.add(rule);
    return {
      get hits() {
        return rule.hits;
      },
      remove: () => {
        this.#activeRules.delete(rule);
        for (const [release, owner] of this.#delayedRequests) if (owner === rule) release();
      },
    };
  }

  clear(): void {
    this.#activeRules.clear();
    for (const release of this.#delayedRequests.keys()) release();
  }

  /**
   * Describes the faults that have applied and are still active, for the message of a wait that has timed
   * out.
   */
  *describeActive(): Generator<string> {
    for (const { api, topic, hits } of new Set([...this.#activeRules, ...this.#delayedRequests.values()])) {
      const of = topic === undefined ? '' : ` for ${quoteIfNeeded(topic)}`;
      if (hits > 0)
        yield `an injected fault has affected ${api}${of} ${hits} time${hits === 1 ? '' : 's'}, and is still active`;
    }
  }

  /** Applies the first fault that matches a client's request. Requests from the broker's own process never match. */
  readonly interceptor: RequestInterceptor<Node> = (request, handle) =>
    this.#activeRules.size === 0 || isInProcess(request.context.peer)
      ? handle(request.body)
      : this.#intercept(request, handle);

  #intercept(request: DecodedRequest<Node>, handle: (body: unknown) => unknown): unknown {
    const { body, context } = request;
    const candidates = [...this.#activeRules].filter(
      ({ api, clientId = context.clientId }) => api === request.api.name && clientId === context.clientId,
    );
    if (candidates.length === 0) return handle(body);
    const target = new FaultTarget(request, handle);
    const rule = candidates.find(
      ({ topic, error }) =>
        (topic === undefined || target.namesTopic(topic)) && (!error || target.canFail(ErrorCode[error])),
    );
    if (!rule) return handle(body);
    if (++rule.hits === rule.times) this.#activeRules.delete(rule);

    if (rule.error) return target.fail(ErrorCode[rule.error], rule.topic);
    if (rule.disconnect === 'before') return DISCONNECT;
    if (rule.disconnect === 'after') return Promise.resolve(handle(body)).then(() => DISCONNECT);
    if (rule.api === 'Produce') copyRecords(body as ProduceRequest);
    return this.#delay(rule, context).then(() => (this.#isUp(context.node) ? handle(body) : DISCONNECT));
  }

  #delay(rule: Rule, { node, peer }: Context): Promise<void> {
    return new Promise((resolve) => {
      const release = (): void => {
        timer.cancel();
        stopWatching();
        this.#delayedRequests.delete(release);
        resolve();
      };
      const timer = node.clock.after(rule.delayMs ?? 0, release);
      const stopWatching = peer.onClose(release);
      this.#delayedRequests.set(release, rule);
    });
  }
}

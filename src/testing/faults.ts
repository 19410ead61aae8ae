import type { Context, Node } from '../api/handler.ts';
import { HANDLERS } from '../api/table.ts';
import { badOption, type Fields, oneOf, optional, optionsOf, wholeNumber } from '../config/shapes.ts';
import { type DecodedRequest, DISCONNECT, type RequestInterceptor } from '../network/dispatch.ts';
import { isInProcess } from '../network/peer.ts';
import { ErrorCode, type ErrorName } from '../protocol/errors.ts';
import type { ProduceRequest } from '../protocol/messages/produce.ts';
import { Target, TOPIC_APIS } from './fault-target.ts';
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

function ruleOf(options: unknown): Rule {
  const fields = optionsOf('inject', options, ['api', 'topic', 'clientId', 'times', ...EFFECTS]);
  const api = oneOf(
    'The api option',
    fields.api,
    HANDLERS.map((handler) => handler.api.name),
  );
  if (api === undefined) throw badOption("inject needs an api, such as 'Produce'.");
  if (EFFECTS.filter((name) => name in fields).length !== 1)
    throw badOption('inject needs just one of error, delayMs and disconnect.');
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

/** A Produce request's records are views into the read buffer, which the next read overwrites. */
function keepRecords({ topicData }: ProduceRequest): void {
  for (const { partitionData } of topicData)
    for (const data of partitionData) data.records &&= Buffer.from(data.records);
}

/** The faults that a test has set. While there is none, a request pays for one comparison. */
export class Faults {
  /** Those that may still strike, oldest first. */
  readonly #armed = new Set<Rule>();
  /** Each ends a delay. */
  readonly #releases = new Map<() => void, Rule>();
  readonly #isUp: (node: Node) => boolean;

  /** While `isUp` is false that node is stopping, and a delayed request is lost. */
  constructor(isUp: (node: Node) => boolean) {
    this.#isUp = isUp;
  }

  add(options: unknown): Fault {
    const rule = ruleOf(options);
    this.#armed.add(rule);
    return {
      get hits() {
        return rule.hits;
      },
      remove: () => {
        this.#armed.delete(rule);
        for (const [release, owner] of this.#releases) if (owner === rule) release();
      },
    };
  }

  clear(): void {
    this.#armed.clear();
    for (const release of this.#releases.keys()) release();
  }

  /** Clauses for the message of a wait that has timed out. */
  *inForce(): Generator<string> {
    for (const { api, topic, hits } of new Set([...this.#armed, ...this.#releases.values()])) {
      const of = topic === undefined ? '' : ` for ${quoteIfNeeded(topic)}`;
      if (hits > 0)
        yield `an injected fault has struck ${api}${of} ${hits} time${hits === 1 ? '' : 's'}, and still holds`;
    }
  }

  /** Applies the first fault that matches a client's request. Requests from the broker's own process never match. */
  readonly interceptor: RequestInterceptor<Node> = (request, handle) =>
    this.#armed.size === 0 || isInProcess(request.context.peer)
      ? handle(request.body)
      : this.#intercept(request, handle);

  #intercept(request: DecodedRequest<Node>, handle: (body: unknown) => unknown): unknown {
    const { body, context } = request;
    const candidates = [...this.#armed].filter(
      ({ api, clientId = context.clientId }) => api === request.api.name && clientId === context.clientId,
    );
    if (candidates.length === 0) return handle(body);
    const target = new Target(request, handle);
    const rule = candidates.find(
      ({ topic, error }) =>
        (topic === undefined || target.isAbout(topic)) && (!error || target.canFail(ErrorCode[error])),
    );
    if (!rule) return handle(body);
    if (++rule.hits === rule.times) this.#armed.delete(rule);

    if (rule.error) return target.fail(ErrorCode[rule.error], rule.topic);
    if (rule.disconnect === 'before') return DISCONNECT;
    if (rule.disconnect === 'after') return Promise.resolve(handle(body)).then(() => DISCONNECT);
    if (rule.api === 'Produce') keepRecords(body as ProduceRequest);
    return this.#delay(rule, context).then(() => (this.#isUp(context.node) ? handle(body) : DISCONNECT));
  }

  #delay(rule: Rule, { node, peer }: Context): Promise<void> {
    return new Promise((resolve) => {
      const release = (): void => {
        timer.cancel();
        stopWatching();
        this.#releases.delete(release);
        resolve();
      };
      const timer = node.clock.after(rule.delayMs ?? 0, release);
      const stopWatching = peer.onClose(release);
      this.#releases.set(release, rule);
    });
  }
}

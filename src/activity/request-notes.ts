/** What the broker reports about a request while it runs. Most requests need no notes, and get no such object. */
import type { FetchInProgress } from '../api/events.ts';
import type { Node } from '../api/handler.ts';
import { type DecodedRequest, DISCONNECT } from '../network/dispatch.ts';
import type { AclDenial } from '../network/events.ts';
import { connectionClosedByFault, type Failure, summarizeErrors } from './failures.ts';
import { type Fields, type ResponseError, responseErrors } from './message-fields.ts';

/** A request keeps at most this many ACL denials, and this many refused batches. */
const MAX_NOTES = 200;

export class RequestNotes {
  hasCreatedTopic = false;
  /** Whether an injected fault has applied to the request. */
  isIntercepted = false;
  readonly #denials: AclDenial[] = [];
  readonly #refusedBatches: ResponseError[] = [];
  /** What the handler of an intercepted request returned. It is undefined if the handler has not run. */
  #handled: unknown;

  addDenial(denial: AclDenial): void {
    if (this.#denials.length < MAX_NOTES) this.#denials.push(denial);
  }

  addRefusedBatch(refusal: ResponseError): void {
    if (this.#refusedBatches.length < MAX_NOTES) this.#refusedBatches.push(refusal);
  }

  /** Keeps the handler's own outcome. An error in the response that the handler did not return is an injected one. */
  keepHandlerOutcome(handled: unknown): void {
    this.#handled = handled;
    if (!(handled instanceof Promise)) return;
    // The dispatcher deals with a rejection.
    handled.then(
      (outcome: unknown) => (this.#handled = outcome),
      () => {},
    );
  }

  /** Returns the failures of the request, given the outcome that its client gets. */
  failures(
    { api, body = {}, context }: DecodedRequest<Node>,
    outcome: unknown,
    fetch?: FetchInProgress,
  ): Failure[] {
    const { node, peer } = context;
    // A Produce request with acks=0 has no response, so only the notes show its errors.
    const errorsOf = (response: unknown): readonly ResponseError[] =>
      typeof response === 'object' ? responseErrors(response as Fields, node.image) : this.#refusedBatches;
    const failures = summarizeErrors(errorsOf(outcome), {
      api: api.name,
      request: body as Fields,
      node,
      principal: peer.principal,
      denials: this.#denials,
      fetched: fetch?.statuses,
      hasCreatedTopic: this.hasCreatedTopic,
      refusedBatches: this.#refusedBatches,
      ownErrors: this.isIntercepted ? errorsOf(this.#handled) : undefined,
    });
    const isCutOff = this.isIntercepted && outcome === DISCONNECT && this.#handled !== DISCONNECT;
    return isCutOff ? [connectionClosedByFault(this.#handled !== undefined), ...failures] : failures;
  }
}

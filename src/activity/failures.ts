/** Turns the errors of one request into a few failures, each with an error name, a reason and its topics. */
import { escapeControls } from '../host/wording.ts';
import { errorNameOf } from '../protocol/errors.ts';
import { clipName, clipSentence } from './bounds.ts';
import { MAX_ENTRY_TOPICS } from './entry.ts';
import type { ResponseError } from './message-fields.ts';
import { type ErrorContext, isRoutine, reasonFor } from './reasons.ts';

/** A request gets at most this many entries for its errors. */
const MAX_FAILURES = 16;
/** The reason is worked out for at most this many errors of one request, which bounds the time that a request costs. */
const MAX_EXPLAINED_ERRORS = 2 * MAX_ENTRY_TOPICS;

export interface Failure {
  readonly error: string;
  readonly reason: string;
  /** The topics that have this error. It is empty if the error is for the whole request. */
  readonly topics: string[];
  readonly group: string | undefined;
  readonly isInjected: boolean;
  readonly isRoutine: boolean;
  /** Whether the code that refused has logged a warning. */
  readonly isLogged: boolean;
}

export interface FailedRequest extends Omit<ErrorContext, keyof ResponseError> {
  readonly hasCreatedTopic: boolean;
  /** The batches that a Produce request's handler refused. Their messages are not all in the response. */
  readonly refusedBatches: readonly ResponseError[];
  /** If a fault was injected, these are the errors that the handler itself returned. */
  readonly ownErrors: readonly ResponseError[] | undefined;
}

export function connectionClosedByFault(wasHandled: boolean): Failure {
  return {
    error: 'NETWORK_EXCEPTION',
    reason: `an injected fault closed the connection ${wasHandled ? 'after' : 'before'} the request took effect`,
    topics: [],
    group: undefined,
    isInjected: true,
    isRoutine: false,
    isLogged: false,
  };
}

/** Returns the topics that none of the failures is about. A failure without topics is about the whole request. */
export function succeededTopics(topics: readonly string[], failures: readonly Failure[]): readonly string[] {
  return topics.filter((topic) =>
    failures.every((each) => each.topics.length > 0 && !each.topics.includes(topic)),
  );
}

export function summarizeErrors(errors: readonly ResponseError[], failed: FailedRequest): Failure[] {
  const failures = new Map<string, Failure>();
  let previous: ResponseError | undefined;
  let explainedCount = 0;
  for (const found of errors) {
    const isSame = (other: ResponseError): boolean =>
      other.code === found.code && other.topic === found.topic && other.group === found.group;
    // Of the partitions of a topic that have the same error, the first speaks for all.
    if (previous && isSame(previous)) continue;
    if (++explainedCount > MAX_EXPLAINED_ERRORS) break;
    previous = found;

    const error = errorNameOf(found.code);
    const isInjected = failed.ownErrors !== undefined && !failed.ownErrors.some(isSame);
    const detail = failed.refusedBatches.find(isSame)?.message;
    const reason = isInjected
      ? 'an injected fault returned this error'
      : reasonFor(error, { ...failed, ...found, message: detail ?? found.message });
    const key = `${error} ${found.group} ${reason}`;
    const failure = failures.get(key) ?? {
      error,
      reason: clipSentence(escapeControls(clipSentence(reason))),
      topics: [],
      group: found.group && clipName(found.group),
      isInjected,
      isRoutine: !isInjected && isRoutine(error, { ...failed, ...found }, failed.hasCreatedTopic),
      isLogged: !isInjected && (detail !== undefined || error.endsWith('_AUTHORIZATION_FAILED')),
    };
    if (failures.size < MAX_FAILURES) failures.set(key, failure);
    const topic = found.topic && clipName(found.topic);
    if (topic && failure.topics.length < MAX_ENTRY_TOPICS && !failure.topics.includes(topic))
      failure.topics.push(topic);
  }
  return [...failures.values()];
}

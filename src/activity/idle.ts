/** Decides which successful requests are idle polling. Those are counted on their connection, and get no entry. */
import type { ConsumerGroupHeartbeatRequest } from '../protocol/messages/consumer-group-heartbeat.ts';
import type { OffsetCommitRequest } from '../protocol/messages/offset-commit.ts';
import type { ShareFetchRequest } from '../protocol/messages/share-fetch.ts';
import type { Fields } from './message-fields.ts';
import { hasAcknowledgements } from './share-fetches.ts';

/** Requests that change nothing. One is idle if its connection has recently asked the same question. */
const QUESTION =
  /^(Describe|List)|Describe$|^(Metadata|ApiVersions|FindCoordinator|OffsetFetch|OffsetForLeaderEpoch|GetTelemetrySubscriptions)$/;
const REMEMBERED_QUESTIONS = 16;

export const isQuestion = (api: string): boolean => QUESTION.test(api);

/** Returns the questions of both lists, as far as there is room. Those of `newer` come first. */
export const mergeQuestions = (newer: readonly number[], older: readonly number[]): number[] =>
  [...new Set([...newer, ...older])].slice(0, REMEMBERED_QUESTIONS);

const FNV_OFFSET_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/** Adds a number to an FNV-1a hash. A collision only costs an entry. The result fits V8's small integers. */
function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, FNV_PRIME) & 0x3fffffff;
}

function mixText(start: number, text: string): number {
  let hash = mix(start, text.length);
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}

function commitHash({ groupId, topics }: OffsetCommitRequest): number {
  let hash = mixText(FNV_OFFSET_BASIS, groupId);
  for (const { name, topicId, partitions } of topics) {
    hash = mixText(hash, name || topicId);
    for (const { partitionIndex, committedOffset } of partitions)
      hash = mix(mix(hash, partitionIndex), Number(committedOffset));
  }
  return hash;
}

/**
 * In the steady state, the heartbeat of a consumer, share or Streams group leaves out the subscription, and its response
 * has no assignment.
 */
function isSteadyHeartbeat(request: ConsumerGroupHeartbeatRequest, response: Fields): boolean {
  const { memberEpoch, subscribedTopicNames, subscribedTopicRegex } = request;
  return (
    memberEpoch > 0 &&
    !subscribedTopicNames &&
    !subscribedTopicRegex &&
    !response.assignment &&
    !response.activeTasks
  );
}

/** What one connection has recently asked and committed, as hashes. Requests that have moved records do not come here. */
export class IdleDetector {
  #questions: readonly number[];
  #lastCommit = -1;

  /** `questions` are those that the client has asked on earlier connections. */
  constructor(questions: readonly number[]) {
    this.#questions = questions;
  }

  get questions(): readonly number[] {
    return this.#questions;
  }

  isIdle(
    api: string,
    request: Fields,
    response: Fields,
    topics: readonly string[],
    group: string | null,
  ): boolean {
    if (api === 'Heartbeat' || api === 'PushTelemetry') return true;
    if (api.endsWith('GroupHeartbeat'))
      return isSteadyHeartbeat(request as unknown as ConsumerGroupHeartbeatRequest, response);
    if (api === 'ShareFetch') return !hasAcknowledgements(request as unknown as ShareFetchRequest);
    if (api === 'OffsetCommit') {
      const previous = this.#lastCommit;
      this.#lastCommit = commitHash(request as unknown as OffsetCommitRequest);
      return previous === this.#lastCommit;
    }
    if (!QUESTION.test(api)) return false;
    const hash = topics.reduce(mixText, mixText(mixText(FNV_OFFSET_BASIS, api), group ?? ''));
    if (this.#questions.includes(hash)) return true;
    this.#questions = [hash, ...this.#questions.slice(0, REMEMBERED_QUESTIONS - 1)];
    return false;
  }
}

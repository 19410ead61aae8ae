/**
 * Resolves the regular expressions that members subscribe with (KIP-848) to topic names, and stores the result in the
 * log. A heartbeat starts the work. The matching pauses at short intervals, so that the broker can serve other
 * requests.
 */
import type { Timer } from '../../../host/clock.ts';
import { asKafkaError } from '../../../protocol/errors.ts';
import { compilePattern, STEPS_PER_SLICE } from '../../../protocol/pattern.ts';
import type { Access } from '../../../security/authorizer.ts';
import type { OptionalDecision, GroupContext } from '../context.ts';
import { ConsumerGroupDraft } from './draft.ts';
import type { ConsumerGroupState } from './state.ts';

/**
 * Kafka resolves a group's regular expressions at most once in this interval. The dev profile waits this long only
 * after a write has failed.
 */
const MIN_REFRESH_INTERVAL_MS = 10_000;

/** The cost of one authorization check, in the same unit as the matching steps of a regular expression. */
const STEPS_PER_AUTHORIZATION = 100;

type TopicsByRegex = Map<string, string[]>;

/**
 * Returns the topics that each regular expression matches. The generator yields at short intervals, so that the broker
 * can serve other requests. A regular expression that cannot be compiled matches no topic.
 */
function* resolveRegexes(
  regexes: Iterable<string>,
  topicNames: readonly string[],
  subscribersAccess: (regex: string) => Access[],
  onInvalid: (reason: string) => void,
): Generator<void, TopicsByRegex> {
  const resolved: TopicsByRegex = new Map();
  for (const regex of regexes) {
    const topics: string[] = [];
    resolved.set(regex, topics);
    try {
      const matches = compilePattern(regex);
      const subscribers = subscribersAccess(regex);
      let steps = 0;
      for (const name of topicNames) {
        if (matches(name) && subscribers.every((access) => access.isAllowed('DESCRIBE', 'TOPIC', name)))
          topics.push(name);
        steps += matches.size * name.length + subscribers.length * STEPS_PER_AUTHORIZATION;
        if (steps < STEPS_PER_SLICE) continue;
        steps = 0;
        yield;
      }
    } catch (error) {
      onInvalid(asKafkaError(error).message);
    }
    yield;
  }
  return resolved;
}

/**
 * Removes the topics that a member may not describe from its resolved regular expression, so that the member is never
 * assigned one of them. Returns true if it removed any.
 */
export function removeUnauthorizedTopics(
  draft: ConsumerGroupDraft,
  memberId: string,
  access: Access,
): boolean {
  const regex = draft.group.members.get(memberId)?.subscribedTopicRegex;
  const resolved = regex ? draft.group.resolvedRegexes.get(regex) : undefined;
  if (!regex || !resolved) return false;
  const topics = resolved.topics.filter((name) => access.isAllowed('DESCRIBE', 'TOPIC', name));
  if (topics.length === resolved.topics.length) return false;
  draft.setResolvedRegex(regex, { ...resolved, topics });
  return true;
}

/**
 * Keeps the resolved regular expressions of one group up to date. Members with the same regular expression share one
 * list of topics, so the list has only the topics that all of those members may describe.
 */
export class RegexResolver {
  readonly #group: ConsumerGroupState;
  readonly #context: GroupContext;
  #timer: Timer | undefined;
  /**
   * The permissions of each member that has a regular expression, as of its last heartbeat. Super users are left out.
   */
  readonly #accessByMember = new Map<string, Access>();
  /** Counts the removals from `#accessByMember`. Each removal may let a regular expression match more topics. */
  #removedAccessCount = 0;
  /**
   * The sum of the counts of topic creations, ACL changes and removals from `#accessByMember`, taken when the last
   * stored refresh began. If the sum has changed since then, the stored topics may be out of date.
   */
  #resolvedAtChangeCount = -1;
  #failedAtMs = -Infinity;

  constructor(group: ConsumerGroupState, context: GroupContext) {
    this.#group = group;
    this.#context = context;
  }

  /**
   * Starts a refresh if the member's regular expression is not resolved yet, or if topics or permissions have changed.
   * `metadataOffset` is stored with the result as its version.
   */
  maybeRefresh(memberId: string, metadataOffset: number, access: Access | undefined): void {
    this.#updateAccess(memberId, access);
    if (this.#timer) return;
    const { config, image, logger, scheduler, topics } = this.#context;
    const { resolvedRegexes, members } = this.#group;
    const memberRegex = members.get(memberId)?.subscribedTopicRegex;
    const changeCount = topics.creationCount + image.acls.changeCount + this.#removedAccessCount;
    const isStale = resolvedRegexes.size > 0 && this.#resolvedAtChangeCount !== changeCount;
    if (!isStale && (!memberRegex || resolvedRegexes.has(memberRegex))) return;
    const [last] = resolvedRegexes.values();
    const lastRefreshMs = Math.max(
      this.#failedAtMs,
      last && !config.policies.shortensGroupIntervals ? Number(last.timestamp) : -Infinity,
    );
    const startedMs = scheduler.nowMs();
    if (startedMs <= lastRefreshMs + MIN_REFRESH_INTERVAL_MS) return;

    const subscribersAccess = (regex: string): Access[] =>
      [...this.#accessByMember].flatMap(([id, each]) =>
        members.get(id)?.subscribedTopicRegex === regex ? each : [],
      );
    const topicNames = [...image.topics()].map(({ name }) => name).sort();
    // Kafka may have stored a regular expression that this broker rejects as too expensive.
    const slices = resolveRegexes(this.#group.subscribedRegexes(), topicNames, subscribersAccess, (reason) =>
      logger.warn({ group: this.#group.id, reason }, 'A subscribed pattern matches no topics'),
    );
    const runSlice = (): OptionalDecision => {
      const { done, value } = slices.next();
      this.#timer = done ? undefined : scheduler.after(0, runSlice);
      return done ? this.#store(value, metadataOffset, startedMs, changeCount) : undefined;
    };
    this.#timer = scheduler.after(0, runSlice);
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #updateAccess(memberId: string, access: Access | undefined): void {
    const hasRegex = (id: string): boolean => Boolean(this.#group.members.get(id)?.subscribedTopicRegex);
    if (access && hasRegex(memberId)) this.#accessByMember.set(memberId, access);
    for (const id of this.#accessByMember.keys()) {
      if (hasRegex(id)) continue;
      this.#accessByMember.delete(id);
      this.#removedAccessCount++;
    }
  }

  #store(
    resolved: TopicsByRegex,
    metadataOffset: number,
    startedMs: number,
    changeCount: number,
  ): OptionalDecision {
    const draft = new ConsumerGroupDraft(this.#group, this.#context);
    const subscribed = this.#group.subscribedRegexes();
    let hasChanged = false;
    for (const [regex, topics] of resolved) {
      if (!subscribed.has(regex)) continue;
      hasChanged ||= topics.join() !== (this.#group.resolvedRegexes.get(regex)?.topics.join() ?? '');
      draft.setResolvedRegex(regex, {
        topics,
        version: BigInt(metadataOffset),
        timestamp: BigInt(startedMs),
      });
    }
    draft.maybeBumpGroupEpoch(hasChanged);
    return {
      records: draft.records,
      reply: undefined,
      settled: (error) => {
        if (!error) {
          draft.report();
          this.#resolvedAtChangeCount = changeCount;
          return undefined;
        }
        this.#failedAtMs = this.#context.scheduler.nowMs();
        this.#context.logger.warn(
          { group: this.#group.id, error: error.errorName },
          'Could not store the topics that a pattern matches; will try again',
        );
        return undefined;
      },
    };
  }
}

/** Finds the topics that a group's patterns match. It works in slices, between which the broker serves requests. */
import type { Timer } from '../../../host/clock.ts';
import { refusal } from '../../../protocol/errors.ts';
import { compilePattern, STEPS_PER_SLICE } from '../../../protocol/pattern.ts';
import type { Access } from '../../../security/authorizer.ts';
import type { Effect, GroupContext } from '../context.ts';
import { Draft } from './draft.ts';
import type { StoredGroup } from './stored.ts';

/** Kafka scans no more often than this. The dev profile waits only after a scan that could not be stored. */
const SCAN_INTERVAL_MS = 10_000;

/** What a look at one member's rights costs, in a pattern's steps. */
const STEPS_PER_CHECK = 100;

type Matches = Map<string, string[]>;

function* scan(
  texts: Iterable<string>,
  names: readonly string[],
  limitsOn: (text: string) => Access[],
  refused: (reason: string) => void,
): Generator<void, Matches> {
  const matches: Matches = new Map();
  for (const text of texts) {
    const topics: string[] = [];
    matches.set(text, topics);
    try {
      const pattern = compilePattern(text);
      const limits = limitsOn(text);
      let steps = 0;
      for (const name of names) {
        if (pattern(name) && limits.every((access) => access.has('DESCRIBE', 'TOPIC', name)))
          topics.push(name);
        steps += pattern.size * name.length + limits.length * STEPS_PER_CHECK;
        if (steps < STEPS_PER_SLICE) continue;
        steps = 0;
        yield;
      }
    } catch (error) {
      refused(refusal(error).message);
    }
    yield;
  }
  return matches;
}

/** Takes from a member's pattern the topics that it may not describe, before it can be assigned one. True if any. */
export function narrowPattern(draft: Draft, memberId: string, access: Access): boolean {
  const text = draft.group.members.get(memberId)?.subscribedTopicRegex;
  const found = text ? draft.group.patterns.get(text) : undefined;
  if (!text || !found) return false;
  const topics = found.topics.filter((name) => access.has('DESCRIBE', 'TOPIC', name));
  if (topics.length < found.topics.length) draft.write('pattern', text, { ...found, topics });
  return topics.length < found.topics.length;
}

/** Members share what a pattern matches, so it matches only the topics that all of them may describe. */
export class PatternScanner {
  readonly #group: StoredGroup;
  readonly #context: GroupContext;
  #timer: Timer | undefined;
  /** The rights of the members that use a pattern, as of their last heartbeats. Super users are not in it. */
  readonly #limits = new Map<string, Access>();
  #liftedCount = 0;
  /** The count of changes when the last stored scan began. */
  #scannedAtChanges = -1;
  #failedAtMs = -Infinity;

  constructor(group: StoredGroup, context: GroupContext) {
    this.#group = group;
    this.#context = context;
  }

  /** Starts a scan if the member's pattern is new, or a topic or a right is. `metadataOffset` is stored with its result. */
  refresh(memberId: string, metadataOffset: number, access: Access | undefined): void {
    this.#noteLimit(memberId, access);
    if (this.#timer) return;
    const { config, image, logger, scheduler, topics } = this.#context;
    const { patterns, members } = this.#group;
    const wanted = members.get(memberId)?.subscribedTopicRegex;
    const changes = topics.creations + image.acls.changeCount + this.#liftedCount;
    const isStale = patterns.size > 0 && this.#scannedAtChanges !== changes;
    if (!isStale && (!wanted || patterns.has(wanted))) return;
    const [last] = patterns.values();
    const lastMs = Math.max(
      this.#failedAtMs,
      last && !config.policies.shortensGroupIntervals ? Number(last.timestamp) : -Infinity,
    );
    const startedMs = scheduler.nowMs();
    if (startedMs <= lastMs + SCAN_INTERVAL_MS) return;

    const limitsOn = (text: string): Access[] =>
      [...this.#limits].flatMap(([id, limit]) =>
        members.get(id)?.subscribedTopicRegex === text ? limit : [],
      );
    const names = [...image.topics()].map(({ name }) => name).sort();
    // Kafka may have stored a pattern that is too costly for us.
    const slices = scan(this.#group.subscribedPatterns(), names, limitsOn, (reason) =>
      logger.warn({ group: this.#group.id, reason }, 'A subscribed pattern matches no topics'),
    );
    const step = (): Effect => {
      const { done, value } = slices.next();
      this.#timer = done ? undefined : scheduler.after(0, step);
      return done ? this.#store(value, metadataOffset, startedMs, changes) : undefined;
    };
    this.#timer = scheduler.after(0, step);
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #noteLimit(memberId: string, access: Access | undefined): void {
    const hasPattern = (id: string): boolean => Boolean(this.#group.members.get(id)?.subscribedTopicRegex);
    if (access && hasPattern(memberId)) this.#limits.set(memberId, access);
    for (const id of this.#limits.keys()) {
      if (hasPattern(id)) continue;
      this.#limits.delete(id);
      this.#liftedCount++;
    }
  }

  #store(matches: Matches, metadataOffset: number, startedMs: number, changes: number): Effect {
    const draft = new Draft(this.#group, this.#context);
    const inUse = this.#group.subscribedPatterns();
    let hasChanged = false;
    for (const [text, topics] of matches) {
      if (!inUse.has(text)) continue;
      hasChanged ||= topics.join() !== (this.#group.patterns.get(text)?.topics.join() ?? '');
      draft.write('pattern', text, {
        topics,
        version: BigInt(metadataOffset),
        timestamp: BigInt(startedMs),
      });
    }
    draft.updateEpoch(hasChanged);
    return {
      records: draft.records,
      reply: undefined,
      settled: (error) => {
        if (!error) {
          this.#scannedAtChanges = changes;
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

/** Finds the topics that a group's patterns match. It works in slices, between which the broker serves requests. */
import type { Timer } from '../../../host/clock.ts';
import { refusal } from '../../../protocol/errors.ts';
import { compilePattern, STEPS_PER_SLICE } from '../../../protocol/pattern.ts';
import type { Effect, GroupContext } from '../context.ts';
import { Draft } from './draft.ts';
import type { StoredGroup } from './stored.ts';

/** Kafka scans no more often than this. The dev profile waits only after a scan that could not be stored. */
const SCAN_INTERVAL_MS = 10_000;

type Matches = Map<string, string[]>;

function* scan(
  texts: Iterable<string>,
  names: readonly string[],
  refused: (reason: string) => void,
): Generator<void, Matches> {
  const matches: Matches = new Map();
  for (const text of texts) {
    const topics: string[] = [];
    matches.set(text, topics);
    try {
      const pattern = compilePattern(text);
      let steps = 0;
      for (const name of names) {
        if (pattern(name)) topics.push(name);
        steps += pattern.size * name.length;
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

export class PatternScanner {
  readonly #group: StoredGroup;
  readonly #context: GroupContext;
  #timer: Timer | undefined;
  /** The count of created topics when the last stored scan began. */
  #scannedAtCreations = -1;
  #failedAtMs = -Infinity;

  constructor(group: StoredGroup, context: GroupContext) {
    this.#group = group;
    this.#context = context;
  }

  /** Starts a scan if the member's pattern is new, or a topic is. `metadataOffset` is stored with what it finds. */
  refresh(memberId: string, metadataOffset: number): void {
    if (this.#timer) return;
    const { config, image, logger, scheduler, topics } = this.#context;
    const { patterns, members } = this.#group;
    const wanted = members.get(memberId)?.subscribedTopicRegex;
    const isStale = patterns.size > 0 && this.#scannedAtCreations !== topics.creations;
    if (!isStale && (!wanted || patterns.has(wanted))) return;
    const [last] = patterns.values();
    const lastMs = Math.max(this.#failedAtMs, last && config.strict ? Number(last.timestamp) : -Infinity);
    const startedMs = scheduler.nowMs();
    if (startedMs <= lastMs + SCAN_INTERVAL_MS) return;

    const { creations } = topics;
    const names = [...image.topics()].map(({ name }) => name).sort();
    // Kafka may have stored a pattern that is too costly for us.
    const slices = scan(this.#group.subscribedPatterns(), names, (reason) =>
      logger.warn({ group: this.#group.id, reason }, 'A subscribed pattern matches no topics'),
    );
    const step = (): Effect => {
      const { done, value } = slices.next();
      this.#timer = done ? undefined : scheduler.after(0, step);
      return done ? this.#store(value, metadataOffset, startedMs, creations) : undefined;
    };
    this.#timer = scheduler.after(0, step);
  }

  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #store(matches: Matches, metadataOffset: number, startedMs: number, creations: number): Effect {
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
          this.#scannedAtCreations = creations;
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

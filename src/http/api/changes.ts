/**
 * The stream on which a live view learns that it must read something again. An event names only the subject that has
 * changed. While a stream is open, the state is compared a few times a second. So requests pay nothing for this stream,
 * and any number of changes become one event.
 */
import type { View } from '../../cluster/view.ts';
import { realClock, type Timer } from '../../host/clock.ts';
import { ResourceType } from '../../metadata/image.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { nodeStates } from './broker.ts';
import { type ServerEvent, wakeups } from './event-stream.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';
import type { Shared } from './shared.ts';

const CHECK_INTERVAL_MS = 200;

/**
 * For each subject, the values that differ after a change. They are compared by identity, since the metadata image
 * replaces a partition's state and a resource's settings when they change. A restart replaces the image itself.
 */
const SUBJECTS = {
  *topics(view) {
    for (const topic of view.image.topics()) {
      yield* [topic, view.image.configs(ResourceType.TOPIC, topic.name), ...topic.partitions];
      if (topic.name === OFFSETS_TOPIC) continue;
      for (const { highWatermark, lastStableOffset, log } of view.leaderReplicas(topic))
        yield* [highWatermark, lastStableOffset, log.startOffset, log.segments.all.length];
    }
  },
  *groups(view) {
    // Commits and finished rebalances are written to this topic. A rebalance in progress is only in memory.
    const offsets = view.image.topic(OFFSETS_TOPIC);
    for (const { highWatermark } of offsets ? view.leaderReplicas(offsets) : []) yield highWatermark;
    for (const groupId of view.groupIds()) {
      const group = view.stateMachineFor(groupId)?.get(groupId);
      yield* [group, group?.state, group?.listMembers().length];
    }
  },
  *faults(_, { controls }) {
    yield controls.faults.changeCount;
  },
  *nodes(view, { underTest }) {
    yield* [...view.image.brokers.values(), ...nodeStates(underTest.service!).map(({ state }) => state)];
  },
} satisfies Record<string, (view: View, context: ApiContext) => Iterable<unknown>>;

type Subject = keyof typeof SUBJECTS;
const SUBJECT_NAMES = Object.keys(SUBJECTS) as Subject[];

/** Counts the changes of each subject, for all streams together. It keeps no state or timer while none is open. */
class ChangeWatcher {
  readonly counts: Record<Subject, number> = { topics: 0, groups: 0, faults: 0, nodes: 0 };
  readonly #context: ApiContext;
  readonly #states = new Map<Subject, unknown[]>();
  readonly #listeners = new Set<() => void>();
  #timer: Timer | undefined;

  constructor(context: ApiContext) {
    this.#context = context;
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    if (this.#listeners.size === 0) this.#check();
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#timer?.cancel();
      this.#states.clear();
    };
  };

  #check(): void {
    this.#timer = realClock.after(CHECK_INTERVAL_MS, () => this.#check());
    const { view } = this.#context.underTest;
    if (!view) return;
    for (const subject of SUBJECT_NAMES) {
      const before = this.#states.get(subject);
      const now = [view.image, ...SUBJECTS[subject](view, this.#context)];
      if (before?.length === now.length && now.every((value, index) => value === before[index])) continue;
      this.#states.set(subject, now);
      this.counts[subject]++;
      for (const listener of this.#listeners) listener();
    }
  }
}

export function changeRoutes(router: Router, context: ApiContext, { lagHistory }: Shared): void {
  const watcher = new ChangeWatcher(context);
  /** Every page of the console opens this stream, so a group's chart has a past when the user first opens it. */
  function subscribe(listener: () => void): () => void {
    const [unsubscribe, release] = [watcher.subscribe(listener), lagHistory().hold()];
    return () => (unsubscribe(), release());
  }
  router.events(
    {
      name: 'followChanges',
      path: '/api/events',
      summary: 'Follow changes to topics, groups, faults and nodes',
      description: `Each \`change\` event lists the subjects to read again. The first lists all of them, and the others come at most every ${CHECK_INTERVAL_MS} ms. A group's lag also changes with \`topics\`.`,
      response: z.object({ changed: z.array(z.enum(SUBJECT_NAMES)) }).openapi('Change'),
    },
    async function* ({ signal }): AsyncGenerator<ServerEvent<{ changed: Subject[] }>> {
      let sent: Partial<Record<Subject, number>> = {};
      for await (const _ of wakeups(subscribe, signal)) {
        const changed = SUBJECT_NAMES.filter((subject) => sent[subject] !== watcher.counts[subject]);
        sent = { ...watcher.counts };
        if (changed.length > 0) yield { event: 'change', data: { changed } };
      }
    },
  );
}

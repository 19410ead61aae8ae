/** Picks the entries of the broker's activity that tell the story of a fault. */
import type { Activity } from '../activity/activity.ts';
import { isQuestion } from '../activity/idle.ts';
import type { ActivityEntry } from '../activity/types.ts';

const ENTRIES_BEFORE = 3;
const ENTRIES_AFTER = 8;

function isTelling({ kind, api, error, isRoutine, records }: ActivityEntry): boolean {
  if (error) return !isRoutine;
  if (kind !== 'request') return kind !== 'connection';
  if (api === 'Fetch') return Boolean(records);
  return !isQuestion(api ?? '') && !/^(JoinGroup|SyncGroup|LeaveGroup)$|Heartbeat$/.test(api ?? '');
}

const isSameRequest = (one: ActivityEntry, other: ActivityEntry): boolean =>
  one.connectionId === other.connectionId && one.api === other.api && one.durationMs === other.durationMs;

export class Timeline {
  readonly #activity: Activity;
  readonly #events: { readonly time: number; readonly text: string }[] = [];
  #faultTime: number | undefined;
  #lastId = 0;
  /** How many more entries are wanted after the latest fault. */
  #room = 0;

  constructor(activity: Activity) {
    this.#activity = activity;
  }

  onFault(time: number, description: string): void {
    this.collect();
    this.#add(this.#newEntries().slice(-ENTRIES_BEFORE));
    this.#events.push({ time, text: `FAULT: ${description}` });
    this.#faultTime ??= time;
    this.#room = ENTRIES_AFTER;
  }

  /** Call this often, because the activity keeps only its latest entries. */
  collect(): void {
    if (this.#room === 0) return;
    const entries = this.#newEntries().slice(0, this.#room);
    this.#room -= entries.length;
    this.#add(entries);
  }

  /** Times count from the first fault. Without a fault, the lines are the run's last events. */
  lines(): string[] {
    this.collect();
    const rest = this.#newEntries();
    if (this.#faultTime === undefined) this.#add(rest.splice(-ENTRIES_AFTER));
    const zero = this.#faultTime ?? this.#events[0]?.time ?? 0;
    const lines = this.#events.map(({ time, text }) => `${String(time - zero).padStart(6)} ms  ${text}`);
    return this.#faultTime === undefined || rest.length === 0
      ? lines
      : [...lines, `${' '.repeat(11)}(and more)`];
  }

  #newEntries(): ActivityEntry[] {
    return this.#activity.entries({ afterId: this.#lastId }).filter(isTelling);
  }

  #add(entries: readonly ActivityEntry[]): void {
    for (const [index, entry] of entries.entries()) {
      const { id, time, message, isInjected } = entry;
      const event = { time, text: isInjected ? message.replace('an injected fault', 'the fault') : message };
      // The activity lists a request's error before what it has stored, which would read like one more retry.
      const isAfterItsError =
        index > 0 && entries[index - 1]!.error && isSameRequest(entries[index - 1]!, entry);
      // Both get the error's time, so that the times do not go back.
      if (isAfterItsError) this.#events.splice(-1, 0, { ...event, time: this.#events.at(-1)!.time });
      else this.#events.push(event);
      this.#lastId = id;
    }
  }
}

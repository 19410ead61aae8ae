/** The state that routes of several areas share. */
import { LagHistory } from '../../activity/flow/lag-history.ts';
import type { Reading } from '../../admin/local/counts.ts';
import { listGroups } from '../../admin/local/group-details.ts';
import { PacedView, type ViewAccess } from '../../admin/local/paced-view.ts';
import { RecordCounter } from '../../admin/local/record-counter.ts';
import { realClock } from '../../host/clock.ts';
import type { ApiContext } from './router.ts';

export interface Shared {
  /** Runs short work in the kit's queue of calls. */
  readonly use: ViewAccess;
  /** Begins a long read, which takes turns with other work, and ends when the signal aborts. */
  readonly read: (signal?: AbortSignal) => Promise<Reading>;
  readonly lagHistory: () => LagHistory;
}

export function createShared({ underTest }: ApiContext): Shared {
  const counter = new RecordCounter();
  const use: ViewAccess = (work) => underTest.use((_, view) => work(view));
  const read: Shared['read'] = async (signal) => ({ counter, paced: await PacedView.open(use, signal) });
  let history: LagHistory | undefined;
  function createHistory(): LagHistory {
    const clock = { ...realClock, nowMs: () => underTest.clock.nowMs() };
    const created = new LagHistory(clock, async () => (await listGroups(await read())).groups);
    void underTest.ended.then(() => created.close());
    return created;
  }
  return { use, read, lagHistory: () => (history ??= createHistory()) };
}

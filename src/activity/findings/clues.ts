import type { ProduceNotes } from './produce-notes.ts';
import type { Referrals } from './referrals.ts';

/** What is recorded only for the findings. The detectors load at their first use, but these run from the start. */
export interface Clues {
  readonly produces: ProduceNotes;
  readonly referrals: Referrals;
}

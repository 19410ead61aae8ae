import type { Clock } from './clock.ts';
import type { Disk } from './disk.ts';
import type { Random } from './random.ts';

/** The broker's access to time, files and randomness. Memory mode and the simulations replace these parts. */
export interface Host {
  readonly clock: Clock;
  readonly disk: Disk;
  readonly random: Random;
}

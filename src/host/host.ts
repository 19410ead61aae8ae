import type { Clock } from './clock.ts';
import type { Disk } from './disk.ts';
import type { Random } from './random.ts';

/** The outside world, as the broker sees it. Swapping a part gives memory mode or a simulation. */
export interface Host {
  readonly clock: Clock;
  readonly disk: Disk;
  readonly random: Random;
}

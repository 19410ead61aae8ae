import type { Disk } from '../../host/disk.ts';
import type { Progress } from './progress.ts';
import type { Report } from './report.ts';

export interface Tools {
  readonly disk: Disk;
  readonly report: Report;
  readonly progress: Progress;
}

export interface Totals {
  logs: number;
  segments: number;
  batches: number;
  records: number;
  bytes: number;
}

export interface Context extends Tools {
  readonly totals: Totals;
}

/** An offset or an epoch, with the place where it is written. */
export interface Claim {
  readonly value: number;
  readonly file: string;
  readonly position: number | undefined;
}

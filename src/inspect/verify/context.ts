import type { Disk } from '../../host/disk.ts';
import type { Progress } from './progress.ts';
import type { Report } from './report.ts';

export interface VerifyTools {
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

export interface VerifyContext extends VerifyTools {
  readonly totals: Totals;
}

/** An offset or a leader epoch, with the file and the byte position at which it is recorded. */
export interface RecordedValue {
  readonly value: number;
  readonly file: string;
  readonly position: number | undefined;
}

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Progress } from '../../src/inspect/verify/progress.ts';
import { Report } from '../../src/inspect/verify/report.ts';
import { verify } from '../../src/inspect/verify/verify.ts';
import type { Disk } from '../../src/host/disk.ts';
import { readTopicId } from '../../src/storage/partition-files.ts';

/** Runs `ottla verify` on the directory of a broker that has stopped. */
export function auditFiles(disk: Disk, directory: string): void {
  const faults: string[] = [];
  const report = new Report(({ severity, file, text }) => {
    if (severity === 'fault') faults.push(`${file}: ${text}`);
  });
  verify([directory], { disk, report, progress: new Progress({ write() {} }, { monotonicMs: () => 0 }) });
  assert(faults.length === 0, `verify finds ${faults.join('\n')}`);
}

/** Counts the stray directories that were set aside although they have a topic id. */
export function countStrays(disk: Disk, directory: string): number {
  const strays = disk.list(directory).filter(({ name }) => name.endsWith('-stray'));
  return strays.filter(({ name }) => readTopicId(disk, join(directory, name))).length;
}

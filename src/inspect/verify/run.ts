/** The command's output: findings and the verdict on standard output, progress on standard error. */
import { count, escapeControls } from '../../host/wording.ts';
import { byteSize } from './wording.ts';
import { realClock } from '../../host/clock.ts';
import { realDisk } from '../../host/real-disk.ts';
import { Progress } from './progress.ts';
import { type Finding, Report } from './report.ts';
import { verify } from './verify.ts';

function formatFinding({ severity, file, position, text }: Finding): string {
  const place = position === undefined ? file : `${file}, byte ${position}`;
  return escapeControls(`${severity}: ${place}: ${text}`);
}

export async function runVerify(paths: readonly string[]): Promise<void> {
  const progress = new Progress(process.stderr, realClock);
  const report = new Report((finding) => {
    progress.clear();
    process.stdout.write(`${formatFinding(finding)}\n`);
  });
  let totals;
  try {
    totals = verify(paths, { disk: realDisk, report, progress });
  } finally {
    progress.clear();
  }

  const checked = [
    count(totals.logs, 'log'),
    count(totals.segments, 'segment'),
    count(totals.batches, 'batch', 'batches'),
    count(totals.records, 'record'),
    byteSize(totals.bytes),
  ];
  const verdict =
    report.faultCount === 0
      ? 'Sound'
      : `Not sound: ${count(report.faultCount, 'fault')} in ${count(report.faultyFileCount, 'file')}`;
  // The process ends soon after we return, and a pager may not have taken all the lines yet.
  await new Promise((resolve) =>
    process.stdout.write(`${verdict}. Checked ${checked.join(', ')}.\n`, resolve),
  );
  if (report.faultCount > 0) process.exitCode = 1;
}

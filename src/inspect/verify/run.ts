/**
 * Runs `ottla verify`. The findings and the verdict go to standard output, and the progress goes to standard
 * error.
 */
import { count, escapeControls } from '../../host/wording.ts';
import { formatBytes } from './wording.ts';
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
    formatBytes(totals.bytes),
  ];
  const verdict =
    report.faultCount === 0
      ? 'Sound'
      : `Not sound: ${count(report.faultCount, 'fault')} in ${count(report.faultyFileCount, 'file')}`;
  // Wait until the output is written. The process exits soon after this function returns, and a pager may not
  // have read all lines yet.
  await new Promise((resolve) =>
    process.stdout.write(`${verdict}. Checked ${checked.join(', ')}.\n`, resolve),
  );
  if (report.faultCount > 0) process.exitCode = 1;
}

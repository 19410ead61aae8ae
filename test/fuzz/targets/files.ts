/** Damaged files, as a start, `ottla verify` and `ottla dump` read them. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { readFile } from '../../../src/inspect/dump/files.ts';
import { jsonLines } from '../../../src/inspect/dump/json.ts';
import { dumpOptions } from '../../../src/inspect/dump/options.ts';
import { textLines } from '../../../src/inspect/dump/text.ts';
import { Progress } from '../../../src/inspect/verify/progress.ts';
import { Report } from '../../../src/inspect/verify/report.ts';
import { verify } from '../../../src/inspect/verify/verify.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { UserError } from '../../../src/host/errors.ts';
import { ManualClock } from '../../../src/host/manual-clock.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import { damagedDirectory, diskOf, FILE_KINDS, ROOT } from '../directories.ts';
import { allow, fenced } from '../oracles.ts';
import { Subject } from '../subject.ts';
import { exercise } from './exercise.ts';

const CONFIG = resolveConfig({ dataDir: ROOT, overrides: { 'log.cleaner.dedupe.buffer.size': 2 ** 21 } });
const DUMP_FLAGS = [
  { json: true },
  { printDataLog: true },
  { deepIteration: true, verifyIndexOnly: true },
  { indexSanityCheck: true },
];
/** Logs have the most to parse. */
const KINDS = [...Object.keys(FILE_KINDS), 'segment', 'offsets-log', 'offsets-log', 'metadata-log'];

export async function start(dice: Dice, kind: string): Promise<string> {
  const { files } = await damagedDirectory(dice, kind);
  try {
    await Subject.run(dice, CONFIG, diskOf(files), exercise);
    return 'started';
  } catch (error) {
    allow(error, UserError);
    return 'refused';
  }
}

export async function verifyCommand(dice: Dice): Promise<string> {
  const { files } = await damagedDirectory(dice, dice.pick(KINDS));
  const { disk, check } = fenced(diskOf(files), []);
  const report = new Report(() => {});
  verify([ROOT], { disk, report, progress: new Progress({ write() {} }, new ManualClock()) });
  check();
  return report.faultCount === 0 ? 'sound' : 'not sound';
}

function dumpFile(path: string, flags: object): string {
  const options = dumpOptions([path], flags);
  let outcome = 'sound';
  for (const finding of readFile(path, options)) {
    if (finding.type === 'fault') outcome = 'not sound';
    else if (finding.type === 'note') continue;
    else if (options.json) for (const line of jsonLines(finding, path)) JSON.parse(line);
    else Array.from(textLines(finding, false));
  }
  return outcome;
}

/** It reads only the real disk. */
export async function dumpCommand(
  dice: Dice,
  count: number,
  tally: (outcome: string) => void,
): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'ottla-fuzz-'));
  try {
    for (let index = 0; index < count; index++) {
      const { files, name } = await damagedDirectory(dice, dice.pick(KINDS));
      mkdirSync(dirname(join(root, name)), { recursive: true });
      for (const each of new Set([name, name.replace(/\.(time)?index$/, '.log')]))
        writeFileSync(join(root, each), files.get(each));
      tally(dumpFile(join(root, name), dice.pick(DUMP_FLAGS)));
    }
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

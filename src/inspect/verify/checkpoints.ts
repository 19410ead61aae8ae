import { join } from 'node:path';
import { parseOffsetCheckpoint } from '../../storage/checkpoint.ts';
import { partitionName } from '../../storage/names.ts';
import type { Claim, Tools } from './context.ts';
import { readSmallFile } from './files.ts';

const REMADE = 'Delete the file; the next start reads the logs instead.';

/** By file name: what to do when it is damaged. */
const OFFSET_CHECKPOINTS = {
  'recovery-point-offset-checkpoint': REMADE,
  'replication-offset-checkpoint': REMADE,
  'log-start-offset-checkpoint':
    'Restore the file, or delete it: deleted records that still lie in a segment are then served again.',
  'cleaner-offset-checkpoint': 'Delete the file; compaction then starts over.',
};

/** The rows, each with its position. Undefined if the file is missing, or was reported as damaged. */
export function readCheckpoint<Row>(
  tools: Tools,
  path: string,
  parse: (text: string) => Row[] | undefined,
  fix: string,
): (Row & { position: number })[] | undefined {
  const text = readSmallFile(tools, path)?.toString('latin1');
  if (text === undefined) return undefined;
  const [version, count, ...lines] = text.matchAll(/[^\r\n]+/g);
  const rows = parse(text);
  if (rows) return rows.map((row, index) => ({ ...row, position: lines[index]?.index ?? 0 }));

  const badLine = lines.find(([line]) => !parse(`0\n1\n${line}\n`));
  if (version?.[0] !== '0') tools.report.fault(path, 0, 'the first line is not the version, 0', fix);
  else if (badLine) tools.report.fault(path, badLine.index, 'the line is no row of this checkpoint', fix);
  else
    tools.report.fault(
      path,
      count?.index ?? text.length,
      `the second line is not the count of rows, ${lines.length}`,
      fix,
    );
  return undefined;
}

/** By partition name: offsets that its log has reached. Rows outlive their partitions, so others are no fault. */
export function readOffsetCheckpoints(tools: Tools, directory: string): Map<string, Claim[]> {
  const claims = new Map<string, Claim[]>();
  for (const [name, fix] of Object.entries(OFFSET_CHECKPOINTS)) {
    const file = join(directory, name);
    const rows = readCheckpoint(tools, file, parseOffsetCheckpoint, fix) ?? [];
    // The cleaner's rows are not renewed at a stop, and it starts over when one is out of range.
    if (name === 'cleaner-offset-checkpoint') continue;
    for (const { offset, position, ...partition } of rows) {
      const key = partitionName(partition);
      claims.set(key, [...(claims.get(key) ?? []), { value: offset, file, position }]);
    }
  }
  return claims;
}

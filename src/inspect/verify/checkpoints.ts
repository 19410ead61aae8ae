import { join } from 'node:path';
import { parseOffsetCheckpoint } from '../../storage/checkpoint.ts';
import { partitionName } from '../../storage/names.ts';
import type { RecordedValue, VerifyTools } from './context.ts';
import { readSmallFile } from './files.ts';
import { locateCheckpointDamage } from '../checkpoint-damage.ts';

const DELETE_CHECKPOINT = 'Delete the file; the next start reads the logs instead.';

/** The offset checkpoint files, each with the advice to show if that file is damaged. */
const OFFSET_CHECKPOINTS = {
  'recovery-point-offset-checkpoint': DELETE_CHECKPOINT,
  'replication-offset-checkpoint': DELETE_CHECKPOINT,
  'log-start-offset-checkpoint':
    'Restore the file, or delete it: deleted records that are still in a segment are then served again.',
  'cleaner-offset-checkpoint': 'Delete the file; compaction then starts over.',
};

/**
 * Returns a checkpoint file's rows, each with its byte position. Returns undefined if the file is missing, or
 * if it is damaged, which is reported as a fault.
 */
export function readCheckpoint<Row>(
  tools: VerifyTools,
  path: string,
  parse: (text: string) => Row[] | undefined,
  fix: string,
): (Row & { position: number })[] | undefined {
  const text = readSmallFile(tools, path)?.toString('latin1');
  if (text === undefined) return undefined;
  const rows = parse(text);
  if (rows) {
    const lines = [...text.matchAll(/[^\r\n]+/g)].slice(2);
    return rows.map((row, index) => ({ ...row, position: lines[index]?.index ?? 0 }));
  }
  const { position, problem } = locateCheckpointDamage(text, parse);
  tools.report.fault(path, position, problem, fix);
  return undefined;
}

/**
 * Returns, by partition name, the offsets that the checkpoint files say each log has reached. A row for a
 * partition that does not exist is not a fault, because rows remain after a partition is deleted.
 */
export function readOffsetCheckpoints(tools: VerifyTools, directory: string): Map<string, RecordedValue[]> {
  const offsetsByPartition = new Map<string, RecordedValue[]>();
  for (const [name, fix] of Object.entries(OFFSET_CHECKPOINTS)) {
    const file = join(directory, name);
    const rows = readCheckpoint(tools, file, parseOffsetCheckpoint, fix) ?? [];
    // The log cleaner's offsets are not compared with the logs. They may be stale, because they are not rewritten at
    // shutdown, and the cleaner starts over if its offset is out of range.
    if (name === 'cleaner-offset-checkpoint') continue;
    for (const { offset, position, ...partition } of rows) {
      const key = partitionName(partition);
      offsetsByPartition.set(key, [
        ...(offsetsByPartition.get(key) ?? []),
        { value: offset, file, position },
      ]);
    }
  }
  return offsetsByPartition;
}

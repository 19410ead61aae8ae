import { MalformedError } from '../../protocol/errors.ts';
import { decodeProducerSnapshot } from '../../storage/producer-snapshot.ts';
import type { Tools } from './context.ts';
import { readSmallFile } from './files.ts';
import { clause } from './wording.ts';

const FIX = 'Delete the file; the next start reads the producers from the log.';

export function checkProducerSnapshot(tools: Tools, path: string, offset: number): void {
  const bytes = readSmallFile(tools, path);
  if (!bytes) return;
  try {
    // The CRC does not cover the file's name.
    const ahead = decodeProducerSnapshot(bytes).find(({ lastOffset }) => lastOffset >= offset);
    if (!ahead) return;
    const problem = `the snapshot is named for offset ${offset}, but has producer ${ahead.producerId} at ${ahead.lastOffset}`;
    tools.report.fault(path, 0, problem, FIX);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    tools.report.fault(path, 0, `the producer snapshot is damaged: ${clause(error.message)}`, FIX);
  }
}

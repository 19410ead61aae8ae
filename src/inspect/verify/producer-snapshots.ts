import { MalformedError } from '../../protocol/errors.ts';
import { decodeProducerSnapshot } from '../../storage/producer-snapshot.ts';
import type { VerifyTools } from './context.ts';
import { readSmallFile } from './files.ts';
import { asClause } from './wording.ts';

const FIX = 'Delete the file; the next start reads the producers from the log.';

export function checkProducerSnapshot(tools: VerifyTools, path: string, offset: number): void {
  const bytes = readSmallFile(tools, path);
  if (!bytes) return;
  try {
    // The snapshot's offset is stored only in the file name, which the CRC does not cover.
    const ahead = decodeProducerSnapshot(bytes).find(({ lastOffset }) => lastOffset >= offset);
    if (!ahead) return;
    const problem = `the snapshot is named for offset ${offset}, but has producer ${ahead.producerId} at ${ahead.lastOffset}`;
    tools.report.fault(path, 0, problem, FIX);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    tools.report.fault(path, 0, `the producer snapshot is damaged: ${asClause(error.message)}`, FIX);
  }
}

import { join } from 'node:path';
import { readFile, syncFile, writeFile } from '../host/files.ts';
import { inParallel } from '../host/parallel.ts';
import { formatCheckpoint, parseOffsetCheckpoint, type PartitionOffset } from './checkpoint.ts';
import type { StorageContext } from './context.ts';

const FILE_NAMES = {
  recoveryPoint: 'recovery-point-offset-checkpoint',
  highWatermark: 'replication-offset-checkpoint',
  startOffset: 'log-start-offset-checkpoint',
  cleanedOffset: 'cleaner-offset-checkpoint',
} as const;

export const CHECKPOINT_FILES: readonly string[] = Object.values(FILE_NAMES);

export type CheckpointKind = keyof typeof FILE_NAMES;
export const CHECKPOINT_KINDS = Object.keys(FILE_NAMES) as CheckpointKind[];

/** The four checkpoint files of a data directory. Each holds one offset per partition. */
export class OffsetCheckpoints {
  readonly #context: StorageContext;
  readonly #directory: string;
  /** The last known content of each file, so that an unchanged file is not written again. */
  readonly #texts = new Map<CheckpointKind, string | undefined>();

  constructor(context: StorageContext, directory: string) {
    this.#context = context;
    this.#directory = directory;
  }

  read(kind: CheckpointKind): PartitionOffset[] {
    const file = join(this.#directory, FILE_NAMES[kind]);
    const text = readFile(this.#context.disk, file)?.toString('latin1');
    this.#texts.set(kind, text);
    const rows = parseOffsetCheckpoint(text ?? '');
    if (!rows)
      this.#context.logger.warn(
        { file },
        `Ignoring a damaged checkpoint, ${kind === 'startOffset' ? 'so records that DeleteRecords hid may be served again; restore the file, or delete them again' : 'and reading the logs instead'}`,
      );
    return rows ?? [];
  }

  /**
   * Replaces the files whose rows have changed, and returns whether there were any. Each file is synced before it is
   * renamed into place, or a power cut could leave neither the old rows nor the new. The caller syncs the directory.
   */
  async write(rowsOf: (kind: CheckpointKind) => PartitionOffset[]): Promise<boolean> {
    const { disk } = this.#context;
    const writes = CHECKPOINT_KINDS.flatMap((kind) => {
      const text = formatCheckpoint(rowsOf(kind).map(({ topic, index, offset }) => [topic, index, offset]));
      if (text === this.#texts.get(kind)) return [];
      return async () => {
        const path = join(this.#directory, FILE_NAMES[kind]);
        writeFile(disk, `${path}.tmp`, text);
        await syncFile(disk, `${path}.tmp`);
        disk.rename(`${path}.tmp`, path);
        this.#texts.set(kind, text);
      };
    });
    await inParallel(writes);
    return writes.length > 0;
  }
}

/** Lists the files of a partition's directory, after completing any deletion or compaction that a crash interrupted. */
import { join } from 'node:path';
import type { Disk } from '../host/disk.ts';
import { withFile } from '../host/files.ts';
import type { StorageContext } from './context.ts';
import { type OffsetFileKind, offsetFileName, parseOffsetFileName } from './names.ts';
import { BatchScanner, BULK_WINDOW_BYTES } from './scanner.ts';

/** For each kind of file, the offsets in the names of the files that exist. */
export type Inventory = Record<OffsetFileKind, Set<number>>;

const INDEX_KINDS = ['index', 'timeindex', 'txnindex'] as const;

export const isCompactionFile = (name: string): boolean => /^\d{20}.*\.(cleaned|swap)$/.test(name);

/**
 * Returns the offsets of the directory's files, by kind. It also removes each index file whose `.log` file is missing.
 */
export function takeInventory(context: StorageContext, directory: string): Inventory {
  const { disk } = context;
  const list = (): string[] => disk.list(directory).map(({ name }) => name);
  let names = list();
  if (names.some((name) => /^\d{20}.*\.(deleted|cleaned|swap)$/.test(name))) {
    for (const step of swapRecoverySteps(context, directory)) step();
    names = list();
  }

  const inventory: Inventory = {
    log: new Set(),
    index: new Set(),
    timeindex: new Set(),
    txnindex: new Set(),
    snapshot: new Set(),
  };
  for (const file of names.map(parseOffsetFileName)) if (file) inventory[file.kind].add(file.offset);
  for (const kind of INDEX_KINDS) {
    for (const offset of inventory[kind]) {
      if (!inventory.log.has(offset)) disk.remove(join(directory, offsetFileName(offset, kind)));
    }
  }
  return inventory;
}

/**
 * Returns the steps that recover from a crash during a segment swap.
 *
 * Like Kafka, the cleaner writes a compacted segment with the suffix `.cleaned`, and renames it to `.swap` once it is
 * complete. It then renames the replaced segments to `.deleted`, and finally drops the `.swap` suffix. Recovery
 * therefore removes `.cleaned` files, and lets a complete `.swap` segment replace the segments that it covers.
 *
 * If the process is killed during any step, the next start can plan and run the steps again. The same holds for a power
 * cut, provided that the caller syncs the directory before each step.
 */
export function swapRecoverySteps({ disk, logger }: StorageContext, directory: string): (() => void)[] {
  const names = disk.list(directory).flatMap(({ name }) => (/^\d{20}/.test(name) ? name : []));
  const endingIn = (suffix: string): string[] => names.filter((name) => name.endsWith(suffix));
  const isLog = (name: string): boolean => name.endsWith('.log.swap');
  const contents = new Map(
    endingIn('.log.swap').map((name) => [name, readSwap(disk, join(directory, name))]),
  );
  // A damaged `.swap` segment must not replace an original segment that still exists.
  const damaged = [...contents].flatMap(([name, { damageAt }]) =>
    damageAt !== undefined && names.includes(name.slice(0, -'.swap'.length)) ? name : [],
  );
  const firstUnfinished = Math.min(...[...endingIn('.cleaned'), ...damaged].map((name) => parseInt(name)));
  const unfinishedSwaps = endingIn('.swap').filter((name) => parseInt(name) >= firstUnfinished);
  const swaps = endingIn('.swap').filter((name) => !unfinishedSwaps.includes(name));

  const replacedBy = (swap: string): string[] => {
    const lastOffset = contents.get(swap)?.lastOffset ?? parseInt(swap);
    return names.filter((name) => {
      const file = parseOffsetFileName(name);
      return file && file.kind !== 'snapshot' && file.offset >= parseInt(swap) && file.offset <= lastOffset;
    });
  };
  const setAside = (name: string): void => {
    const file = join(directory, name);
    disk.rename(file, `${file}.damaged`);
    logger.warn(
      { file, position: contents.get(name)?.damageAt },
      'Set aside a damaged compacted segment, and kept the segments that it would have replaced',
    );
  };
  const remove = (obsolete: readonly string[]): void => {
    for (const name of obsolete) disk.remove(join(directory, name));
  };
  return [
    () => remove(unfinishedSwaps.filter((name) => !damaged.includes(name))),
    ...damaged.map((name) => () => setAside(name)),
    () =>
      remove([...endingIn('.cleaned'), ...endingIn('.deleted'), ...swaps.filter(isLog).flatMap(replacedBy)]),
    ...[swaps.filter(isLog), swaps.filter((name) => !isLog(name))].map((group) => () => {
      for (const name of group)
        disk.rename(join(directory, name), join(directory, name.slice(0, -'.swap'.length)));
    }),
  ];
}

function readSwap(disk: Disk, path: string): { lastOffset?: number; damageAt?: number } {
  return withFile(disk, path, 'read', (file) => {
    const scanner = new BatchScanner({ open: () => file }, 0, file.size(), BULK_WINDOW_BYTES);
    let lastOffset;
    for (let batch; (batch = scanner.nextIntact());) lastOffset = batch.lastOffset;
    return { lastOffset, damageAt: scanner.position < file.size() ? scanner.position : undefined };
  });
}

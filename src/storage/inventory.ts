/** What a partition's directory holds, once a deletion or a compaction that was cut off has been seen through. */
import { join } from 'node:path';
import { withFile } from '../host/files.ts';
import type { StorageContext } from './context.ts';
import { type OffsetFileKind, offsetFileName, parseOffsetFileName } from './names.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from './scanner.ts';

/** The offsets in the names of each kind of file. */
export type Inventory = Record<OffsetFileKind, Set<number>>;

const INDEX_KINDS = ['index', 'timeindex', 'txnindex'] as const;

export function takeInventory(context: StorageContext, directory: string): Inventory {
  const { disk } = context;
  const list = (): string[] => disk.list(directory).map(({ name }) => name);
  let names = list();
  if (names.some((name) => /^\d{20}.*\.(deleted|cleaned|swap)$/.test(name))) {
    finishReplacements(
      context,
      directory,
      names.filter((name) => /^\d{20}/.test(name)),
    );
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
 * Kafka writes a compacted segment as `.cleaned`, renames it `.swap` once it is whole, renames those that it replaces
 * `.deleted`, and drops the `.swap`. Each step here can be cut off and taken again too.
 */
function finishReplacements({ disk }: StorageContext, directory: string, names: readonly string[]): void {
  const endingIn = (suffix: string): string[] => names.filter((name) => name.endsWith(suffix));
  const firstUnfinished = Math.min(...endingIn('.cleaned').map((name) => parseInt(name)));
  const unfinishedSwaps = endingIn('.swap').filter((name) => parseInt(name) >= firstUnfinished);
  for (const name of [...unfinishedSwaps, ...endingIn('.cleaned'), ...endingIn('.deleted')]) {
    disk.remove(join(directory, name));
  }

  const swaps = endingIn('.swap').filter((name) => !unfinishedSwaps.includes(name));
  const isLog = (name: string): boolean => name.endsWith('.log.swap');
  for (const name of [...swaps.filter(isLog), ...swaps.filter((each) => !isLog(each))]) {
    const path = join(directory, name);
    if (isLog(name)) {
      let lastOffset = parseInt(name);
      withFile(disk, path, 'read', (file) => {
        const scanner = new BatchScanner({ open: () => file }, 0, file.size(), LOOKUP_WINDOW_BYTES);
        for (let header; (header = scanner.next());) lastOffset = header.lastOffset;
      });
      for (const old of names) {
        const file = parseOffsetFileName(old);
        const isReplaced =
          file && file.kind !== 'snapshot' && file.offset >= parseInt(name) && file.offset <= lastOffset;
        if (isReplaced) disk.remove(join(directory, old));
      }
    }
    disk.rename(path, path.slice(0, -'.swap'.length));
  }
}

/** Disks that make a correct broker behave like one with a bug. The simulation must catch each of them. */
import type { Disk, DiskFile } from '../../src/host/disk.ts';

type Tamper = (disk: Disk) => Disk;

const changed = (disk: Disk, changes: Partial<Disk>): Disk => ({
  open: (path, mode) => disk.open(path, mode),
  stat: (path) => disk.stat(path),
  list: (path) => disk.list(path),
  makeDirectory: (path) => disk.makeDirectory(path),
  rename: (from, to) => disk.rename(from, to),
  remove: (path) => disk.remove(path),
  removeTree: (path) => disk.removeTree(path),
  syncDirectory: (path) => disk.syncDirectory(path),
  lock: (path) => disk.lock(path),
  ...changes,
});

export const inFiles =
  (pattern: RegExp, change: (file: DiskFile) => Partial<DiskFile>): Tamper =>
  (disk) =>
    changed(disk, {
      open(path, mode) {
        const file = disk.open(path, mode);
        return pattern.test(path) ? { ...file, ...change(file) } : file;
      },
    });

const noSync = (): Partial<DiskFile> => ({ sync: () => Promise.resolve() });

export const PLANTED_FAULTS: Record<string, { tamper: Tamper; symptom: RegExp; needsTransactions?: true }> = {
  'a segment is not synced': {
    tamper: inFiles(/\b[ab]-\d.\d+\.log$/, noSync),
    symptom: /lost records|lost the value|has a hole/,
  },
  'the metadata log is not synced': {
    tamper: inFiles(/metadata-0.\d+\.log$/, noSync),
    symptom: /topic \w+ is (lost|back)|producer id \d+ was given twice/,
  },
  "a partition's directory is not synced": {
    tamper: (disk) =>
      changed(disk, {
        syncDirectory: (path) => (/\b[ab]-\d$/.test(path) ? Promise.resolve() : disk.syncDirectory(path)),
      }),
    symptom: /lost records|lost the value|has a hole/,
  },
  'the log start is renamed into place before it is synced': {
    tamper: inFiles(/log-start-offset-checkpoint\.tmp$/, noSync),
    symptom: /starts at \d+, before \d+/,
  },
  'compaction renames its segment to .swap only after it has deleted the old ones': {
    tamper(disk) {
      const hidden = (path: string): string => path.replace(/\.swap$/, '.cleaned');
      const isPutOff = (path: string): boolean => path.endsWith('.swap');
      return changed(disk, {
        open: (path, mode) => disk.open(hidden(path), mode),
        stat: (path) => disk.stat(hidden(path)),
        rename: (from, to) => (isPutOff(to) ? undefined : disk.rename(hidden(from), to)),
      });
    },
    symptom: /lost (records|the value|a commit)|older value/,
  },
  "the transaction coordinator's log is not synced": {
    tamper: inFiles(/transaction_state-\d.\d+\.log$/, noSync),
    symptom: /of app\S+ was refused with|was committed, but is aborted/,
    needsTransactions: true,
  },
  'a transaction index is left empty': {
    tamper: inFiles(/\.txnindex/, () => ({ write() {} })),
    symptom: /was never committed, but is in|the entry is missing/,
    needsTransactions: true,
  },
  'a failed write is taken for a success': {
    tamper: inFiles(/\b[ab]-\d.\d+\.log$/, (file) => ({
      write(bytes, position) {
        try {
          file.write(bytes, position);
        } catch {
          // This is the planted fault: the error is swallowed.
        }
      },
    })),
    symptom: /lost (records|the value)|cannot be read|has a hole/,
  },
};

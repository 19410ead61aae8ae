import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { readFile, writeFile } from '../../src/host/files.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { controlKey, ControlType } from '../../src/protocol/records/control.ts';

export function tempDir() {
  const path = mkdtempSync(join(tmpdir(), 'ottla-test-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}

/** A logger that keeps its warnings and errors as `lines`, and its other messages as `notes`. */
export function keptLog() {
  const lines = [];
  const keep = (level) => (fields, message) => void lines.push({ level, message, ...fields });
  const notes = [];
  const info = (_, message) => {
    notes.push(message);
  };
  return { lines, notes, logger: { debug() {}, info, warn: keep('warn'), error: keep('error') } };
}

export function batchOf(values, options = {}) {
  const records = values.map((value) => ({ key: null, value: Buffer.from(value) }));
  return buildBatch(records, { timestamp: 1000, ...options });
}

/** Wraps a disk. `before(operation, path, file, args)` is called ahead of each file operation, and may throw. */
export function watchedDisk(disk, before) {
  const wrap = (target, call) =>
    new Proxy(target, {
      get: (_, name) => (typeof target[name] === 'function' ? (...args) => call(name, args) : target[name]),
    });
  return wrap(disk, (operation, args) => {
    if (args.length > 0) before(operation, args[0]);
    const result = disk[operation](...args);
    if (operation !== 'open') return result;
    return wrap(result, (fileOperation, fileArgs) => {
      const instead = before(fileOperation, args[0], result, fileArgs);
      return instead instanceof Promise ? instead : result[fileOperation](...fileArgs);
    });
  });
}

export function markerOf(producerId, isCommit) {
  const record = {
    key: controlKey(isCommit ? ControlType.COMMIT : ControlType.ABORT),
    value: Buffer.alloc(6),
  };
  return buildBatch([record], {
    timestamp: 1000,
    producerId,
    producerEpoch: 0,
    isTransactional: true,
    isControl: true,
  });
}

/** Assigns the batches consecutive offsets from `baseOffset`, and returns the bytes of a segment that holds them. */
export function segmentOf(batches, baseOffset = 0, leaderEpoch = 0) {
  let offset = baseOffset;
  for (const batch of batches) {
    batch.stamp(offset, leaderEpoch);
    offset = batch.lastOffset + 1;
  }
  return Buffer.concat(batches.map(({ bytes }) => bytes));
}

export const namesIn = (disk, path) =>
  disk
    .list(path)
    .map(({ name }) => name)
    .sort();

/** Returns the content of every file below a directory, keyed by path. */
export function filesIn(disk, path) {
  return Object.fromEntries(
    disk
      .list(path)
      .flatMap(({ name, isDirectory }) =>
        isDirectory
          ? Object.entries(filesIn(disk, join(path, name)))
          : [[join(path, name), readFile(disk, join(path, name))]],
      ),
  );
}

export function writeFiles(disk, files) {
  for (const [path, content] of Object.entries(files)) {
    disk.makeDirectory(dirname(path));
    writeFile(disk, path, content);
  }
  return disk;
}

/** Copies the files to a new disk without a lock, which is what a killed broker would leave behind. */
export const copyOf = (disk, path) => writeFiles(new MemoryDisk(realClock), filesIn(disk, path));

/** Advances a manual clock, and runs the in-memory background work that this triggers until its last slice. */
export async function elapse(clock, ms) {
  clock.advance(ms);
  for (let hasSlice = true; hasSlice;) {
    await setImmediate();
    const timers = clock.pendingTimers;
    clock.advance(0);
    hasSlice = clock.pendingTimers !== timers;
  }
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { buildBatch } from '../../src/protocol/records/builder.ts';

export function tempDir() {
  const path = mkdtempSync(join(tmpdir(), 'ottla-test-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}

/** A logger that keeps its warnings and errors. */
export function keptLog() {
  const lines = [];
  const keep = (level) => (fields, message) => void lines.push({ level, message, ...fields });
  return { lines, logger: { debug() {}, info() {}, warn: keep('warn'), error: keep('error') } };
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
    before(operation, args[0]);
    const result = disk[operation](...args);
    if (operation !== 'open') return result;
    return wrap(result, (fileOperation, fileArgs) => {
      const instead = before(fileOperation, args[0], result, fileArgs);
      return instead instanceof Promise ? instead : result[fileOperation](...fileArgs);
    });
  });
}

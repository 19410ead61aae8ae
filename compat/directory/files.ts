import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Creates a directory that is removed when the running test ends. */
export function scratchDirectory(): string {
  const path = mkdtempSync(join(tmpdir(), 'ottla-directory-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export function filesIn(directory: string): Map<string, Buffer> {
  return new Map(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name))]));
}

/** Lists every entry under a directory, with its modification time and a digest of its bytes. */
export function fingerprintOf(directory: string): Record<string, string> {
  const entries = ['.', ...readdirSync(directory, { recursive: true, encoding: 'utf8' })].map((name) => {
    const path = join(directory, name);
    const stats = statSync(path);
    const content = stats.isFile()
      ? createHash('sha1').update(readFileSync(path)).digest('hex')
      : 'directory';
    return [name, `${content} ${stats.mtimeMs}`] as const;
  });
  return Object.fromEntries(entries);
}

/** Returns a line for each file that differs, or that only one side has. */
export function differences(
  kafka: ReadonlyMap<string, Buffer>,
  ottla: ReadonlyMap<string, Buffer>,
): string[] {
  return [...new Set([...kafka.keys(), ...ottla.keys()])].sort().flatMap((name) => {
    const [theirs, ours] = [kafka.get(name), ottla.get(name)];
    if (!theirs || !ours) return `${name}: only ${theirs ? 'Kafka' : 'Ottla'} has it`;
    if (theirs.equals(ours)) return [];
    let at = 0;
    while (theirs[at] === ours[at]) at++;
    const show = (bytes: Buffer): string => `${bytes.toString('hex', at, at + 24)} (${bytes.length} bytes)`;
    return `${name}: from byte ${at}, Kafka has ${show(theirs)} and Ottla ${show(ours)}`;
  });
}

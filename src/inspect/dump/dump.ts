/**
 * The entry point of `ottla dump`, the counterpart of kafka-dump-log.sh. It walks the paths that the user
 * named, and prints what their files hold.
 */
import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { memberDirectoriesIn } from '../../broker/cluster-layout.ts';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import { realDisk } from '../../host/real-disk.ts';
import type { DumpFlags } from './flags.ts';
import { PARTITION_DIRECTORY, readFile } from './files.ts';
import { hasLossyHeaderName, jsonLines } from './json.ts';
import { type DumpOptions, dumpOptions } from './options.ts';
import { Output } from '../../host/output.ts';
import { textLines } from './text.ts';

/** Normalizes a path as Java prints it: repeated separators are collapsed, but `.` and `..` are kept. */
function normalizePath(path: string): string {
  return sep === '/' ? path.replace(/\/+/g, '/') : path.replaceAll('/', sep).replace(/(?<!^)\\+/g, sep);
}

function describeReadError(error: unknown): string {
  const code = systemErrorCode(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return 'no such file or directory; check the path.';
  if (code === 'EACCES' || code === 'EPERM') return `${messageOf(error)}; dump it as a user who may read it.`;
  return `${messageOf(error)}; check the path and the disk.`;
}

class Dump {
  hasNoFaults = true;
  readonly #options: DumpOptions;
  readonly #output = new Output();

  constructor(options: DumpOptions) {
    this.#options = options;
  }

  async run(): Promise<void> {
    for (const path of this.#options.paths) await this.#dumpPath(normalizePath(path), []);
    await this.#output.flush();
  }

  async #dumpPath(path: string, ancestors: readonly string[]): Promise<void> {
    if (this.#output.isClosed) return;
    try {
      if (realDisk.stat(path)?.isDirectory) await this.#dumpDirectory(path, ancestors);
      else await this.#dumpFile(path);
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      this.hasNoFaults = false;
      await this.#output.printError(`${path}: ${describeReadError(error)}`);
    }
  }

  async #dumpDirectory(path: string, ancestors: readonly string[]): Promise<void> {
    const realPath = realpathSync(path);
    // A symbolic link may point to a parent directory, which would cause endless recursion.
    if (ancestors.includes(realPath)) return;
    const entries = realDisk.list(path);
    if (entries.length === 0) await this.#output.printError(`${path}: the directory is empty.`);
    entries.sort(
      (a, b) =>
        Number(a.isDirectory) - Number(b.isDirectory) ||
        a.name.localeCompare(b.name, 'en', { numeric: true }),
    );
    for (const { name, isDirectory } of entries) {
      const inner = normalizePath(path + sep + name);
      if (
        !isDirectory ||
        PARTITION_DIRECTORY.test(name) ||
        memberDirectoriesIn(realDisk, path).includes(name)
      )
        await this.#dumpPath(inner, [...ancestors, realPath]);
      else
        await this.#output.printError(
          `${inner}: skipped, since it is not a partition directory; name it on the command line to dump it.`,
        );
    }
  }

  async #dumpFile(path: string): Promise<void> {
    const output = this.#output;
    const { json, skipsRecordMetadata } = this.#options;
    let watchesHeaders = json;
    for (const finding of readFile(path, this.#options)) {
      if (finding.type === 'fault') {
        this.hasNoFaults = false;
        await output.printError(`${path}, byte ${finding.position}: ${finding.problem}. ${finding.advice}`);
      } else if (finding.type === 'note') await output.printError(`${path}: ${finding.text}`);
      else {
        for (const line of json ? jsonLines(finding, path) : textLines(finding, skipsRecordMetadata))
          output.line(line);
        if (watchesHeaders && hasLossyHeaderName(finding)) {
          watchesHeaders = false;
          await output.printError(
            `${path}: a header's name shows U+FFFD, which may stand for bytes that are not UTF-8.`,
          );
        }
        if (output.isFull) await output.flush();
      }
      if (output.isClosed) return;
    }
  }
}

/** Dumps the paths, and returns true if every file was readable and undamaged. */
export async function dump(operands: readonly string[], flags: DumpFlags): Promise<boolean> {
  const job = new Dump(dumpOptions(operands, flags));
  await job.run();
  return job.hasNoFaults;
}

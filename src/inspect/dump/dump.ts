/** Walks the paths that the user named, and prints what their files hold. */
import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { membersIn } from '../../broker/cluster-layout.ts';
import { messageOf, systemErrorCode } from '../../host/errors.ts';
import { realDisk } from '../../host/real-disk.ts';
import type { DumpFlags } from './flags.ts';
import { readFile } from './files.ts';
import { hasLossyHeaderName, jsonLines } from './json.ts';
import { type DumpOptions, dumpOptions } from './options.ts';
import { Output } from '../../host/output.ts';
import { textLines } from './text.ts';

/** A partition's, also one that is deleted, stray or moving. */
const PARTITION_DIRECTORY = /-\d+(\.[\da-f]{32}-\w+)?$/;

/** As Java prints a path: without doubled separators, but with `.` and `..` left in. */
function tidied(path: string): string {
  return sep === '/' ? path.replace(/\/+/g, '/') : path.replaceAll('/', sep).replace(/(?<!^)\\+/g, sep);
}

function whyUnreadable(error: unknown): string {
  const code = systemErrorCode(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return 'no such file or directory; check the path.';
  if (code === 'EACCES' || code === 'EPERM') return `${messageOf(error)}; dump it as a user who may read it.`;
  return `${messageOf(error)}; check the path and the disk.`;
}

class Dump {
  isSound = true;
  readonly #options: DumpOptions;
  readonly #output = new Output();

  constructor(options: DumpOptions) {
    this.#options = options;
  }

  async run(): Promise<void> {
    for (const path of this.#options.paths) await this.#path(tidied(path), []);
    await this.#output.flush();
  }

  async #path(path: string, ancestors: readonly string[]): Promise<void> {
    if (this.#output.isClosed) return;
    try {
      if (realDisk.stat(path)?.isDirectory) await this.#directory(path, ancestors);
      else await this.#file(path);
    } catch (error) {
      if (systemErrorCode(error) === undefined) throw error;
      this.isSound = false;
      await this.#output.complain(`${path}: ${whyUnreadable(error)}`);
    }
  }

  async #directory(path: string, ancestors: readonly string[]): Promise<void> {
    const realPath = realpathSync(path);
    // A link may lead back up.
    if (ancestors.includes(realPath)) return;
    const entries = realDisk.list(path);
    if (entries.length === 0) await this.#output.complain(`${path}: the directory is empty.`);
    entries.sort(
      (a, b) =>
        Number(a.isDirectory) - Number(b.isDirectory) ||
        a.name.localeCompare(b.name, 'en', { numeric: true }),
    );
    for (const { name, isDirectory } of entries) {
      const inner = tidied(path + sep + name);
      if (!isDirectory || PARTITION_DIRECTORY.test(name) || membersIn(realDisk, path).includes(name))
        await this.#path(inner, [...ancestors, realPath]);
      else
        await this.#output.complain(`${inner}: skipped, since it is no partition; name it to look inside.`);
    }
  }

  async #file(path: string): Promise<void> {
    const output = this.#output;
    const { json, skipsRecordMetadata } = this.#options;
    let watchesHeaders = json;
    for (const finding of readFile(path, this.#options)) {
      if (finding.type === 'fault') {
        this.isSound = false;
        await output.complain(`${path}, byte ${finding.position}: ${finding.problem}. ${finding.advice}`);
      } else if (finding.type === 'note') await output.complain(`${path}: ${finding.text}`);
      else {
        for (const line of json ? jsonLines(finding, path) : textLines(finding, skipsRecordMetadata))
          output.line(line);
        if (watchesHeaders && hasLossyHeaderName(finding)) {
          watchesHeaders = false;
          await output.complain(
            `${path}: a header's name shows U+FFFD, which may stand for bytes that are not UTF-8.`,
          );
        }
        if (output.isFull) await output.flush();
      }
      if (output.isClosed) return;
    }
  }
}

/** Says whether all that it read was sound. */
export async function dump(operands: readonly string[], flags: DumpFlags): Promise<boolean> {
  const job = new Dump(dumpOptions(operands, flags));
  await job.run();
  return job.isSound;
}

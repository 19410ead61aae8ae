/** Reads the text of a seed file, and creates errors that name a line in it. */
import { readFileSync } from 'node:fs';
import { decodeText } from '../../host/text.ts';
import { escapeControls, quote } from '../../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';

/** The size of a seed is limited, because the YAML parser needs up to 200 times the file's size in memory. */
export const MAX_SEED_MIB = 8;

export interface SourceLocation {
  /** The file, or the value's place in a seed that was given as an object, such as `seed.topics.orders`. */
  readonly path: string;
  /** The line in the file. It is undefined in an object. */
  readonly line: number | undefined;
}

export function badSeed({ path, line }: SourceLocation, problem: string): UserError {
  return new UserError(
    'OTTLA_BAD_SEED',
    `${escapeControls(path)}${line === undefined ? '' : `, line ${line}`}: ${problem}`,
  );
}

function unreadable(path: string, problem: string): UserError {
  return new UserError('OTTLA_BAD_SEED', `The seed file ${quote(path)} ${problem}.`);
}

function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === 'ENOENT') throw unreadable(path, 'does not exist; check the path');
    if (code === 'EISDIR') throw unreadable(path, 'is a directory; name a JSON or YAML file');
    throw unreadable(path, `cannot be read: ${messageOf(error)}`);
  }
}

/** Returns the file's text with every line ending as \n, so that a multi-line value is the same on every system. */
export function readSeedText(path: string): string {
  const bytes = readBytes(path);
  if (bytes.length > MAX_SEED_MIB * 2 ** 20)
    throw unreadable(path, `is over ${MAX_SEED_MIB} MiB; send that many records with ottla produce`);
  return decodeText(bytes).replace(/\r\n?/g, '\n');
}

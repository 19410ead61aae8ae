/** A seed file's text, and the errors that point into it. */
import { readFileSync } from 'node:fs';
import { quote } from '../../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../../host/errors.ts';

/** The parser takes up to 200 times a file's size in memory. */
export const MAX_SEED_MIB = 8;

export interface Place {
  readonly path: string;
  readonly line: number;
}

export function badSeed({ path, line }: Place, problem: string): UserError {
  return new UserError('OTTLA_BAD_SEED', `${path}, line ${line}: ${problem}`);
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

/** As YAML tells: by the byte order mark, or by the zero beside the first character. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}

/** Without a byte order mark, and with \n at each line's end, so that a value of several lines is the same on any system. */
export function readSeedText(path: string): string {
  const bytes = readBytes(path);
  if (bytes.length > MAX_SEED_MIB * 2 ** 20)
    throw unreadable(path, `is over ${MAX_SEED_MIB} MiB; send that many records with ottla produce`);
  const decode = (fatal: boolean): string =>
    new TextDecoder(encodingOf(bytes), { fatal }).decode(bytes).replace(/\r\n?/g, '\n');
  try {
    return decode(true);
  } catch {
    // A guess at the code page would store other characters than the user typed.
    const line = decode(false).split('\ufffd', 1)[0]!.split('\n').length;
    throw badSeed({ path, line }, 'This is not UTF-8 or UTF-16 text; save the file as UTF-8.');
  }
}

/** Reads a file that a command names, such as the one record of `produce --file`. */
import { createReadStream } from 'node:fs';
import { quote } from '../../host/wording.ts';
import { systemErrorCode, UserError } from '../../host/errors.ts';
import { endSentence, MAX_RECORD_BYTES } from './lines.ts';

const FILE_PROBLEMS: Readonly<Record<string, string>> = {
  ENOENT: 'no such file exists; check the path',
  EISDIR: 'it is a directory; name one file in it',
};

/**
 * Builds the error for a file that cannot be produced. `problem` is a clause that gives the cause and the
 * fix.
 */
export function badFileError(path: string, problem: string): UserError {
  const name = path === '-' ? 'standard input' : quote(path);
  return new UserError(
    'OTTLA_BAD_RECORD',
    `Cannot produce ${name}: ${endSentence(problem)} Nothing was stored.`,
  );
}

/**
 * Reads the file, or standard input for `-`. A pipe or a device has no size, so the reading stops as soon as it has more
 * than `maxBytes`, which the caller must then refuse.
 */
export async function readInputFile(
  path: string,
  stdin: AsyncIterable<Buffer>,
  maxBytes: number,
  badFile: (problem: string) => UserError,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  try {
    const input: AsyncIterable<Buffer> = path === '-' ? stdin : createReadStream(path);
    for await (const chunk of input) {
      chunks.push(chunk);
      if ((sizeBytes += chunk.length) > maxBytes) break;
    }
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === undefined) throw error;
    throw badFile(FILE_PROBLEMS[code] ?? `it cannot be read (${code}); check its permissions`);
  }
  return Buffer.concat(chunks);
}

export async function readRecordFile(path: string, stdin: AsyncIterable<Buffer>): Promise<Buffer> {
  const bytes = await readInputFile(path, stdin, MAX_RECORD_BYTES, (problem) => badFileError(path, problem));
  if (bytes.length > MAX_RECORD_BYTES) throw badFileError(path, 'it is over 100 MiB long; split it');
  return bytes;
}

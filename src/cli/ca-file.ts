/** Writes the throwaway certificate to a file, so that clients can trust it. */
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { badSetting } from '../config/errors.ts';
import { decodeText } from '../host/text.ts';
import { quote } from '../host/wording.ts';
import { systemErrorCode } from '../host/errors.ts';

const CERTIFICATES = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

function temporaryPath(): string {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-'));
  process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
  return join(directory, 'ca.pem');
}

/**
 * Whether the path is free, or holds only certificates, as after an earlier start. A key or any other file that the
 * user named by mistake must not be overwritten.
 */
function isReplaceable(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  return !found || (found.isFile() && decodeText(readFileSync(path)).replace(CERTIFICATES, '').trim() === '');
}

/** Writes the file and returns its path. If the user chose no path, the file is temporary and is deleted at exit. */
export function writeCaFile(pem: string, chosen: string | undefined): string {
  let problem = 'something other than a certificate is there';
  try {
    const path = chosen === undefined ? temporaryPath() : resolve(chosen);
    if (isReplaceable(path)) {
      writeFileSync(path, pem);
      return path;
    }
  } catch (error) {
    const code = systemErrorCode(error);
    if (code === undefined) throw error;
    problem = code === 'ENOENT' ? 'its directory does not exist' : `the write failed with ${code}`;
  }
  throw badSetting(
    `Cannot write the certificate to ${quote(chosen ?? tmpdir())}: ${problem}; name another file with --ca-out.`,
  );
}

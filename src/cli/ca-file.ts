/** Hands clients the certificate to trust, in a file. */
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

/** An earlier start's certificate may go, but not a key or anything else that the path names by mistake. */
function isReplaceable(path: string): boolean {
  const found = statSync(path, { throwIfNoEntry: false });
  return !found || (found.isFile() && decodeText(readFileSync(path)).replace(CERTIFICATES, '').trim() === '');
}

/** Gives the path. One that the user did not choose lasts as long as the process. */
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
    problem = code === 'ENOENT' ? 'its directory does not exist' : `the system answers ${code}`;
  }
  throw badSetting(
    `Cannot write the certificate to ${quote(chosen ?? tmpdir())}: ${problem}; name another file with --ca-out.`,
  );
}

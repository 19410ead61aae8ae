/**
 * Serves the built web console. Its files hold nothing about the broker, so they need no token. The page takes the token
 * from its link, and sends it with each call to the API.
 */
import fs from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { messageOf } from '../host/errors.ts';
import { quote } from '../host/wording.ts';
import { HttpError } from './errors.ts';
import type { Exchange } from './exchange.ts';

const TYPES: Record<string, string> = {
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
};

/** With Trusted Types and no policy, the browser refuses to parse any string as HTML or to run it as a script. */
const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

/** Reads all files at once, so that a broker keeps serving one whole console through a rebuild or an upgrade. */
async function readFiles(): Promise<Map<string, Buffer>> {
  const manifest = createRequire(import.meta.url).resolve('ottla/package.json');
  const directory = path.join(path.dirname(manifest), 'dist', 'console');
  const names = await fs.readdir(directory);
  return new Map(
    await Promise.all(
      names.map(async (name) => [name, await fs.readFile(path.join(directory, name))] as const),
    ),
  );
}

/** Returns the function that answers with a file below /assets/, or else with the page, which routes by itself. */
export async function createConsole(): Promise<(exchange: Exchange, pathname: string) => void> {
  const files = await readFiles().catch((error: unknown) => messageOf(error));
  return (exchange, pathname) => {
    if (typeof files === 'string') {
      const fix = 'if Ottla is in a bundle, leave the package `ottla` out of it; otherwise install it again';
      throw new HttpError(
        404,
        'OTTLA_NOT_FOUND',
        `The console's files cannot be read (${quote(files)}); ${fix}.`,
      );
    }
    if (!pathname.startsWith('/assets/')) {
      const headers = { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': PAGE_POLICY };
      return exchange.send(200, headers, files.get('index.html')!);
    }
    const [file, type] = [files.get(pathname.slice('/assets/'.length)), TYPES[path.extname(pathname)]];
    if (!file || !type)
      throw new HttpError(
        404,
        'OTTLA_UNKNOWN_ROUTE',
        `The console has no file ${quote(pathname)}; reload the page.`,
      );
    exchange.send(200, { 'content-type': type, 'cache-control': 'max-age=31536000, immutable' }, file);
  };
}

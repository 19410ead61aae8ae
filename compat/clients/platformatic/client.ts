import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import zlib from 'node:zlib';
import type { Client } from '../client.ts';
import { nodeProgram, ROOT, run, versionIn } from '../install.ts';

function versionLockedIn(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  return versionIn(readFileSync(path, 'utf8'), /node_modules\/@platformatic\/kafka": {\s+"version": "(.+?)"/);
}

export const platformatic: Client = {
  name: '@platformatic/kafka',
  // Its zstd is Node's, from 22.15 on.
  lacks: 'zstdCompressSync' in zlib ? [] : ['zstd'],

  async install() {
    const folder = join(ROOT, 'platformatic');
    const version = versionLockedIn(join(folder, 'package-lock.json'))!;
    // npm writes this file last, so an interrupted install is done again.
    if (versionLockedIn(join(folder, 'node_modules', '.package-lock.json')) !== version) {
      await run('npm', ['ci', '--prefix', '.', '--ignore-scripts', '--no-audit', '--no-fund'], folder);
    }
    return nodeProgram('platformatic/program.js', version);
  },
};

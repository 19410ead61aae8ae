import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import zlib from 'node:zlib';
import { installWorkspaces } from '../../harness/workspaces.ts';
import type { Client } from '../client.ts';
import { nodeProgram, ROOT, versionIn } from '../install.ts';

export const platformatic: Client = {
  name: '@platformatic/kafka',
  // This client uses Node's zstd, which exists from Node 22.15 on.
  lacks: 'zstdCompressSync' in zlib ? [] : ['zstd'],

  async install() {
    installWorkspaces();
    const manifest = readFileSync(join(ROOT, 'platformatic', 'package.json'), 'utf8');
    return nodeProgram('platformatic/program.js', versionIn(manifest, /"@platformatic\/kafka": "(.+?)"/));
  },
};

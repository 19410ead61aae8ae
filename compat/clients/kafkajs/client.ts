import { createRequire } from 'node:module';
import type { Client } from '../client.ts';
import { nodeProgram } from '../install.ts';

export const kafkajs: Client = {
  name: 'kafkajs',
  // kafkajs has only gzip built in. Its other codecs are plug-ins by other authors.
  lacks: ['snappy', 'lz4', 'zstd', 'KIP-848'],

  async install() {
    const { version } = createRequire(import.meta.url)('kafkajs/package.json') as { version: string };
    return nodeProgram('kafkajs/program.ts', version);
  },
};

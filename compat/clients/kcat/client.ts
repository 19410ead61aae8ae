import type { Client } from '../client.ts';
import { nodeProgram, run, versionIn } from '../install.ts';

export const kcat: Client = {
  name: 'kcat',
  lacks: ['KIP-848', 'offsets in a transaction', 'topics', 'partitions', 'configs', 'groups'],

  async install() {
    const about = await run('kcat', ['-V']);
    const version = `${versionIn(about, /Version (\S+)/)}, ${versionIn(about, /(librdkafka \S+)/)}`;
    return nodeProgram('kcat/program.ts', version);
  },
};

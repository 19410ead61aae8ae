/** The registry's clients, whose programs are in compat/clients/registry/. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  goProgram,
  type Installed,
  nodeProgram,
  pythonProgram,
  ROOT,
  versionIn,
} from '../../clients/install.ts';
import { installLocked } from '../../harness/workspaces.ts';

export interface RegistryClient {
  readonly name: string;
  /** The samples that the client has no means to write. */
  readonly lacks?: RegExp;
  install(): Promise<Installed>;
}

/** These clients take 180 MB, so they are not among the workspaces, which every test file installs. */
async function nodeClient(file: string, packageName: string): Promise<Installed> {
  installLocked(join(ROOT, 'registry/node'));
  const manifest = readFileSync(join(ROOT, 'registry/node/package.json'), 'utf8');
  return nodeProgram(`registry/node/${file}`, versionIn(manifest, new RegExp(`"${packageName}": "(.+?)"`)));
}

/** Go needs over a minute of CPU to build its client from nothing, so that client runs only on request. */
export const WITH_GO = Boolean(process.env.OTTLA_WITH_GO ?? process.env.OTTLA_CONFLUENT_URL);

const FRANZ_GO: RegistryClient = {
  name: 'franz-go',
  install: () => goProgram('registry/franz-go', 'github.com/twmb/franz-go/pkg/sr'),
};

export const CLIENTS: readonly RegistryClient[] = [
  {
    name: 'kafkajs',
    // This client writes neither a GUID nor a message's path.
    lacks: /guid|nested/,
    install: () => nodeClient('kafkajs.js', '@kafkajs/confluent-schema-registry'),
  },
  { name: 'confluent-js', install: () => nodeClient('confluent.js', '@confluentinc/schemaregistry') },
  { name: 'python', install: () => pythonProgram('registry/confluent-kafka') },
  ...(WITH_GO ? [FRANZ_GO] : []),
];

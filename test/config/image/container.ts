import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { translate } from '../../../src/config/image/translate.ts';
import type { ConfigInput } from '../../../src/config/input.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { temporaryDirectory } from '../../cli/support.ts';

export interface Container {
  /** `{root}` in a value stands for the root of the container's file system. */
  environment?: Record<string, string>;
  files?: Record<string, string | Buffer>;
  /** The mount points of the user's volumes. `:ro` after one makes it read-only. */
  volumes?: string[];
  input?: ConfigInput;
}

/** Lays a container's files and its table of mounts out in a temporary directory, and returns its variables. */
export function layOut({ environment = {}, files = {}, volumes = [] }: Container) {
  const root = temporaryDirectory();
  const mount = (source: string, target: string, mode = 'rw') =>
    `90 80 8:1 /var/lib/docker/volumes/${source}/_data ${target} ${mode},relatime - ext4 /dev/sda1 rw\n`;
  const mounts = [
    '80 70 0:50 / / rw,relatime - overlay overlay rw\n',
    ...volumes.map((each) => mount('app_kafka', ...(each.split(':') as [string, string?]))),
    volumes.includes('/var/lib/kafka/data') ? '' : mount('5e'.repeat(32), '/var/lib/kafka/data'),
  ];
  for (const [name, content] of Object.entries({ '/proc/self/mountinfo': mounts.join(''), ...files })) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), content);
  }
  const entries = Object.entries(environment).map(([name, value]) => [
    name,
    value.replace('{root}', root.replaceAll(path.sep, '/')),
  ]);
  return { root, environment: { ...Object.fromEntries(entries), OTTLA_IMAGE_ROOT: root } };
}

export function inShell(environment: Record<string, string>, input: ConfigInput = {}) {
  return resolveConfig(translate({ ...input, environment }, { isInMemory: false }).input);
}

export function inImage(container: Container) {
  const { root, environment } = layOut(container);
  const config = inShell(environment, { host: '0.0.0.0', ...container.input });
  const logDirs = config.logDirs.map((each) => each.slice(root.length).replaceAll(path.sep, '/'));
  return { config, logDirs, warnings: config.warnings.join('\n') };
}

export const metaProperties = (nodeId = 1) => `version=1\nnode.id=${nodeId}\ncluster.id=stored\n`;

/** `meta.properties`, which says whose a data directory is. */
import { join } from 'node:path';
import { parseProperties } from '../config/properties.ts';
import type { Disk } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import { readFile, syncFile, writeFile } from '../host/files.ts';
import type { Uuid } from '../protocol/uuid.ts';

export const IDENTITY_FILE = 'meta.properties';

export interface Identity {
  readonly nodeId: number;
  readonly clusterId: string;
  readonly directoryId: Uuid;
}

/** Undefined for a directory that was never formatted. Older releases of Kafka wrote no directory id. */
export function readIdentity(disk: Disk, directory: string): Partial<Identity> | undefined {
  const path = join(directory, IDENTITY_FILE);
  const bytes = readFile(disk, path);
  if (!bytes) return undefined;
  const properties = parseProperties(bytes);
  const [version, nodeId, clusterId] = ['version', 'node.id', 'cluster.id'].map((key) =>
    properties.get(key)?.trim(),
  );
  if (version !== '1' || !clusterId || !/^\d{1,10}$/.test(nodeId ?? '')) {
    throw new UserError(
      'OTTLA_BAD_DIRECTORY',
      `${path} must have version=1, node.id and cluster.id; restore it, or choose another data directory.`,
    );
  }
  return { nodeId: Number(nodeId), clusterId, directoryId: properties.get('directory.id')?.trim() };
}

/** Synced before it takes its name, since nothing can make it again. */
export async function writeIdentity(disk: Disk, directory: string, identity: Identity): Promise<void> {
  const path = join(directory, IDENTITY_FILE);
  const lines = [
    '#',
    `cluster.id=${identity.clusterId}`,
    `directory.id=${identity.directoryId}`,
    `node.id=${identity.nodeId}`,
    'version=1',
  ];
  writeFile(disk, `${path}.tmp`, `${lines.join('\n')}\n`);
  await syncFile(disk, `${path}.tmp`);
  disk.rename(`${path}.tmp`, path);
}

/** Reads and writes `meta.properties`, which names the node and the cluster that a data directory belongs to. */
import { join } from 'node:path';
import { parseProperties } from '../config/properties.ts';
import type { Disk } from '../host/disk.ts';
import { UserError } from '../host/errors.ts';
import { readFile, syncFile, writeFile } from '../host/files.ts';
import { type Uuid, ZERO_UUID } from '../protocol/uuid.ts';

export const META_PROPERTIES_FILE = 'meta.properties';

export interface MetaProperties {
  readonly nodeId: number;
  readonly clusterId: string;
  readonly directoryId: Uuid;
}

export interface StoredMetaProperties extends Partial<MetaProperties> {
  /** Whether the file has version 0, which Kafka wrote in ZooKeeper mode. */
  readonly isFromZooKeeper: boolean;
}

/** Returns undefined if the directory was never formatted. Older releases of Kafka wrote no directory id. */
export function readMetaProperties(disk: Disk, directory: string): StoredMetaProperties | undefined {
  const path = join(directory, META_PROPERTIES_FILE);
  const bytes = readFile(disk, path);
  if (!bytes) return undefined;
  const refuse = (problem: string): UserError => new UserError('OTTLA_BAD_DIRECTORY', `${path} ${problem}.`);
  let properties: Map<string, string>;
  try {
    properties = parseProperties(bytes);
  } catch {
    throw refuse('is not a properties file; restore it, or choose another data directory');
  }
  const get = (key: string): string | undefined => properties.get(key)?.trim();
  const version = Number(get('version'));
  if (version > 1) throw refuse(`has version ${version}, from a Kafka newer than 4.4; use a newer Ottla`);
  const isFromZooKeeper = version === 0;
  const [nodeId, clusterId, directoryId] = [
    get(isFromZooKeeper ? 'broker.id' : 'node.id'),
    get('cluster.id'),
    get('directory.id'),
  ];
  const isComplete = isFromZooKeeper || (version === 1 && clusterId);
  const hasNodeId = /^\d{1,10}$/.test(nodeId ?? '') && Number(nodeId) < 2 ** 31;
  if (!isComplete || !hasNodeId || !/^[\w-]{22}$/.test(directoryId ?? ZERO_UUID)) {
    throw refuse(
      'lacks a valid version, node.id, cluster.id or directory.id; restore it, or choose another data directory',
    );
  }
  return { nodeId: Number(nodeId), clusterId, directoryId, isFromZooKeeper };
}

/** Syncs the file before renaming it into place, because nothing could rebuild it. The caller syncs the directory. */
export async function writeMetaProperties(disk: Disk, directory: string, ids: MetaProperties): Promise<void> {
  const path = join(directory, META_PROPERTIES_FILE);
  const lines = [
    '#',
    `cluster.id=${ids.clusterId}`,
    `directory.id=${ids.directoryId}`,
    `node.id=${ids.nodeId}`,
    'version=1',
  ];
  writeFile(disk, `${path}.tmp`, `${lines.join('\n')}\n`);
  await syncFile(disk, `${path}.tmp`);
  disk.rename(`${path}.tmp`, path);
}

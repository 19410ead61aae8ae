/** Reads the files that configure a broker in the image: a mounted `server.properties`, and kafka-storage's arguments. */
import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { parseArgs } from 'node:util';
import { messageOf } from '../../host/errors.ts';
import { BITNAMI_PREFIX } from '../environment.ts';
import { badSetting } from '../errors.ts';
import { parseProperties } from '../properties.ts';
import type { Draft } from './draft.ts';
import { IMAGES } from './images.ts';

/** Returns a properties file's settings, which are none if the file does not exist. */
export function readProperties(path: string): Map<string, string> {
  try {
    return existsSync(path) ? parseProperties(readFileSync(path)) : new Map();
  } catch (error) {
    throw badSetting(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Uses the first mounted properties file, unless the command names one. The image's own files are empty. */
export function readMountedProperties(draft: Draft): void {
  if (draft.input.file?.size) return;
  for (const { path, replacesVariables, stale = [] } of IMAGES.flatMap(({ configFiles }) => configFiles)) {
    const properties = readProperties(draft.path(path));
    if (properties.size === 0) continue;
    for (const name of stale) properties.delete(name);
    draft.input.file = properties;
    draft.notes.push(`Reading settings from ${path}.`);
    const replaced = draft.variables.filter((each) => replacesVariables && each.startsWith(BITNAMI_PREFIX));
    for (const variable of replaced) delete draft.input.environment[variable];
    if (replaced.length > 0)
      draft.warn(
        `As in Bitnami's image, ${path} takes the place of these variables: ${replaced.join(', ')}.`,
      );
    return;
  }
}

/**
 * A compose file's `command` often runs `kafka-storage format` before the broker. Ottla formats its directory itself, so
 * `docker/kafka-storage` only saves its arguments. This reads the SCRAM users among them, and returns the cluster id.
 */
export function readStorageFormat(draft: Draft): string | undefined {
  const path = draft.path(`/dev/shm/ottla-format-${hostname()}`);
  if (!existsSync(path)) return undefined;
  const { values } = parseArgs({
    args: readFileSync(path, 'utf8').split('\0'),
    options: {
      'cluster-id': { type: 'string', short: 't' },
      'add-scram': { type: 'string', short: 'S', multiple: true },
    },
    strict: false,
  });
  for (const text of [values['add-scram'] ?? []].flat().map(String)) {
    const [, mechanism, fields = ''] = /^(SCRAM-SHA-(?:256|512))=\[(.*)\]$/.exec(text.trim()) ?? [];
    const field = (key: string): string | undefined =>
      RegExp(`(?:^|,)\\s*${key}=("?)([^,]*)\\1(?:,|$)`).exec(fields)?.[2];
    const [name, password] = [field('name'), field('password')];
    if (!name || !password)
      throw badSetting(
        'Ottla cannot read an --add-scram of kafka-storage; write SCRAM-SHA-256=[name=alice,password=secret].',
      );
    draft.input.imageUsers.push({ name, password, mechanism });
  }
  const clusterId = values['cluster-id'];
  return typeof clusterId === 'string' ? clusterId : undefined;
}

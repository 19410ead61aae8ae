/**
 * A schema's GUID is an MD5 hash, written as a UUID. It is not stored, so both registries must hash the same bytes:
 *
 *   the stored text, in UTF-8
 *   for each reference:  its name, its subject, and its version as an int32
 *   if there is metadata:  the byte 1, each tag path with its tags, each property with its value, each sensitive name
 */
import { createHash } from 'node:crypto';
import { sortedEntries } from './metadata.ts';
import type { SchemaContent } from './records.ts';

export function guidOf({ schema, references = [], metadata }: SchemaContent): string {
  const hash = createHash('md5').update(schema);
  for (const { name, subject, version } of references) {
    const versionBytes = Buffer.alloc(4);
    versionBytes.writeInt32BE(version);
    hash.update(name).update(subject).update(versionBytes);
  }
  if (metadata) {
    const { tags, properties, sensitive } = metadata;
    hash.update(['\x01', sortedEntries(tags), sortedEntries(properties), sensitive ?? []].flat(3).join(''));
  }
  return hash.digest('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

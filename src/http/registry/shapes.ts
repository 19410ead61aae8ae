/** The JSON forms of a schema, in a request and in a response. */
import { RegistryError } from '../../registry/errors.ts';
import { type Fields, readArray, readInteger, readString } from '../../registry/fields.ts';
import { guidOf } from '../../registry/guid.ts';
import { readMetadata } from '../../registry/metadata.ts';
import { throwAsInvalid } from '../../registry/proposals.ts';
import { readReferences, type SchemaContent } from '../../registry/records.ts';
import type { Registered, Registration } from '../../registry/register.ts';
import { qualifiedReferences, type RegistryState, type StoredVersion } from '../../registry/state.ts';
import type { Call } from './call.ts';

/** Reads all of a registration but its subject. A `ruleSet` is dropped, as in Confluent's community edition. */
export function readRegistration(call: Call, body: Fields): Omit<Registration, 'subject'> {
  for (const name of ['schemaTagsToAdd', 'schemaTagsToRemove'])
    if (readArray(name, body[name])?.length)
      throw new RegistryError(
        'UNPROCESSABLE',
        `Ottla does not support ${name}; write the tags into the schema.`,
      );
  const id = readInteger('id', body.id) ?? -1;
  return {
    schemaType: readString('schemaType', body.schemaType),
    schema: readString('schema', body.schema),
    references: readReferences(body.references),
    metadata: readMetadata('metadata', body.metadata),
    id: id < 0 ? undefined : id,
    version: readInteger('version', body.version) || undefined,
    normalize: call.flag('normalize'),
  };
}

/** Returns the GUID and the content, as `?format=` and `?referenceFormat=` ask for them. */
export async function formattedContent(
  call: Call,
  state: RegistryState,
  { subject, guid, content }: Registered,
): Promise<{ guid: string } & SchemaContent> {
  const format = call.query.get('format');
  const isQualified = call.query.get('referenceFormat') === 'qualified' && content.references;
  if (!format && !isQualified) return { guid, ...content };
  const references = qualifiedReferences(subject, content.references);
  const shown = isQualified ? { ...content, references } : content;
  const schema = format
    ? await call.registry.proposals
        .parseStored(state, { type: content.schemaType, text: content.schema, references })
        .then((parsed) => parsed.formattedText(format))
        .catch(throwAsInvalid)
    : content.schema;
  return { guid: isQualified ? guidOf(shown) : guid, ...shown, schema };
}

export const placeOf = ({ subject, version, id }: Registered): object => ({ subject, version, id });

export const statusOf = ({ timestampMs, isDeleted }: StoredVersion): object => ({
  ts: timestampMs,
  deleted: isDeleted,
});

export async function versionJson(call: Call, state: RegistryState, stored: StoredVersion): Promise<object> {
  return { ...placeOf(stored), ...(await formattedContent(call, state, stored)), ...statusOf(stored) };
}

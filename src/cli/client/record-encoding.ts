/** Encodes the records of `ottla produce` by a registry. This file loads only with `--subject` or `--key-subject`. */
import { isUtf8 } from 'node:buffer';
import { badSetting } from '../../config/errors.ts';
import { UserError } from '../../host/errors.ts';
import { ClusterSchemas } from '../../registry/cluster-schemas.ts';
import { encodeText } from '../../schemas/encode-text.ts';
import { type Field, withIdHeader } from '../../schemas/framing.ts';
import { type EncodeOptions, type Encoder, Serde } from '../../schemas/serde.ts';
import type { SchemaLookups } from '../../schemas/source.ts';
import type { EncodeFlags } from './flags.ts';
import { BadLineError } from './lines.ts';
import { namedRegistry } from './named-registry.ts';
import type { InputRecord } from './record-json.ts';
import type { Session } from './session.ts';

/** Replaces a record's key or value, or both, by the encoded one. Throws BadLineError. */
export type EncodeRecord = (record: InputRecord) => InputRecord;

function encodeField(record: InputRecord, field: Field, encode: Encoder, isLine: boolean): void {
  const [bytes, given, what] = [record[field], record.toEncode?.[field], `its ${field}`];
  if (given === 'undecoded')
    throw new BadLineError(`consume could not decode ${what}; copy such a record without a subject`);
  try {
    const content = given
      ? encodeText(encode, given.json, what)
      : bytes && (isUtf8(bytes) ? encodeText(encode, bytes.toString(), what) : encode(bytes, what));
    record[field] = content && content.bytes;
    if (content) record.headers = withIdHeader(record.headers ?? [], field, content);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const isCutOff = isLine && error.message.endsWith('but the text ends.');
    const fix = isCutOff
      ? '; put each record on one line, as jq -c does, or give one record with --file'
      : '';
    throw new BadLineError(error.message.replace(/\.$/, '') + fix);
  }
}

async function openEncoder(serde: Serde<SchemaLookups>, options: EncodeOptions): Promise<Encoder> {
  const encode = await serde.encoder(options);
  if (options.framing === 'header' && !(await serde.source.version(options.subject, 'latest'))?.guid)
    throw badSetting('This registry gives its schemas no GUID, which a header needs; leave out --framing.');
  return encode;
}

/** Looks the schemas up before any input is read, so that a wrong subject stores nothing. */
export async function prepareEncoding({
  cluster,
  flags,
}: Session<EncodeFlags & { file?: string }>): Promise<EncodeRecord> {
  const source = namedRegistry(flags) ?? (await new ClusterSchemas(cluster).requireTopic());
  const serde = new Serde(source);
  const { framing } = flags;
  const choices = [
    { field: 'key', subject: flags.keySubject, version: flags.keyVersion, message: flags.keyMessage },
    { field: 'value', subject: flags.subject, version: flags.version, message: flags.message },
  ] as const;
  const encoders = new Map<Field, Encoder>();
  for (const { field, subject, version, message } of choices)
    if (subject !== undefined)
      encoders.set(field, await openEncoder(serde, { subject, version, message, framing }));
  return (record) => {
    for (const [field, encode] of encoders) encodeField(record, field, encode, flags.file === undefined);
    return record;
  };
}

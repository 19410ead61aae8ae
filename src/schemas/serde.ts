/**
 * Encodes and decodes keys and values by the schemas of a registry. The test kit, the HTTP API, the commands, seeds and
 * the findings all go through this class.
 *
 * A `Serde` may live as long as its registry, because it keeps only parsed texts. What an id or a subject stands for is
 * remembered by a decoder or an encoder, and those are made anew for each page or call.
 */
import { UserError } from '../host/errors.ts';
import { closestName, quote } from '../host/wording.ts';
import { type Codec, SchemaError, ValueError } from './format.ts';
import { type FramedContent, type Framing, type SchemaName, writeFrame } from './framing.ts';
import { RecordDecoder } from './record-decoder.ts';
import { SchemaParser } from './resolve.ts';
import type { SchemaLookups, SchemaSource, SchemaText } from './source.ts';

export interface EncodeOptions {
  readonly subject: string;
  /** The default is the latest version. */
  readonly version?: number | 'latest' | undefined;
  /** The Protobuf message. The default is the first of the file. */
  readonly message?: string | undefined;
  /** The default is the id prefix. */
  readonly framing?: Framing | undefined;
}

/** `what` begins the message of the UserError for a value that does not fit, as in "The value of record 3". */
export type Encoder = (value: unknown, what: string) => FramedContent;

const unknownSchema = (message: string): UserError => new UserError('OTTLA_UNKNOWN_SCHEMA', message);

const sentence = (text: string): string => (/[.?]$/.test(text) ? text : `${text}.`);

export async function missingVersionError(
  source: SchemaLookups,
  subject: string,
  version: number | 'latest',
): Promise<UserError> {
  const latest = version === 'latest' ? undefined : await source.version(subject, 'latest');
  if (latest)
    return unknownSchema(
      `The subject ${quote(subject)} has no version ${version}; its latest is ${latest.version}.`,
    );
  const subjects = await source.subjects();
  const near = subjects.includes(`${subject}-value`) ? `${subject}-value` : closestName(subject, subjects);
  const fix = near === undefined ? 'register a schema under it first.' : `did you mean ${quote(near)}?`;
  return unknownSchema(`The registry has no subject ${quote(subject)}; ${fix}`);
}

export class Serde<Source extends SchemaLookups = SchemaSource> {
  readonly source: Source;
  readonly #parser = new SchemaParser();

  constructor(source: Source) {
    this.source = source;
  }

  /** Returns a decoder for one page of a topic's records. It does not notice later changes to the registry. */
  decoder(topic: string): RecordDecoder {
    return new RecordDecoder(topic, this.source, (schema) => this.#codec(schema));
  }

  /** Returns an encoder for a version of a subject. Rejects with UserError. */
  async encoder({
    subject,
    version = 'latest',
    message,
    framing = 'prefix',
  }: EncodeOptions): Promise<Encoder> {
    const schema = await this.source.version(subject, version);
    if (!schema) throw await missingVersionError(this.source, subject, version);
    const name = framing === 'header' ? { schemaGuid: schema.guid } : { schemaId: schema.id };
    return this.#encoder(schema, `version ${schema.version} of the subject ${quote(subject)}`, name, message);
  }

  /** Returns an encoder for the schema that a record named. `subject` chooses the context of an id. */
  async encoderByName(name: SchemaName, subject: string, message: string | undefined): Promise<Encoder> {
    const [schema, label] =
      'schemaId' in name
        ? [await this.source.byId(name.schemaId, subject), `schema ${name.schemaId}`]
        : [await this.source.byGuid(name.schemaGuid), `schema ${quote(name.schemaGuid)}`];
    if (!schema) throw unknownSchema(`The registry has no ${label}; name a subject to encode by.`);
    return this.#encoder(schema, label, name, message);
  }

  async #codec(schema: SchemaText): Promise<Codec> {
    const find = (subject: string, version: number): Promise<SchemaText | undefined> =>
      this.source.version(subject, version);
    return (await this.#parser.parse(schema, { find })).codec();
  }

  async #encoder(schema: SchemaText, label: string, name: SchemaName, message?: string): Promise<Encoder> {
    const isProtobuf = schema.type === 'PROTOBUF';
    if (message !== undefined && !isProtobuf)
      throw new UserError(
        'OTTLA_BAD_OPTION',
        `Only Protobuf schemas have messages, and ${label} is of the type ${schema.type}; leave out the message.`,
      );
    const codec = await this.#codec(schema).catch((error: unknown) => {
      if (!(error instanceof SchemaError)) throw error;
      throw new UserError('OTTLA_BAD_SCHEMA', sentence(`Cannot encode by ${label}: ${error.message}`));
    });
    const framing = 'schemaGuid' in name ? 'header' : 'prefix';
    return (value, what) => {
      try {
        return writeFrame({ framing, name, payload: codec.encode(value, message) }, isProtobuf);
      } catch (error) {
        if (!(error instanceof ValueError || error instanceof SchemaError)) throw error;
        throw new UserError('OTTLA_BAD_VALUE', sentence(`${what} does not fit ${label}: ${error.message}`));
      }
    };
  }
}

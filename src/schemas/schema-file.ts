/** Turns a schema file, as a user saved it, into the text and the type to register. */
import { decodeText, isUndecoded, NOT_UTF8 } from '../host/text.ts';
import { SchemaError, type SchemaType } from './format.ts';
import { guessSchemaType } from './guess-type.ts';
import { SCHEMA_LIMITS } from './limits.ts';

/** A file in UTF-16 takes twice the bytes of its text. */
export const MAX_SCHEMA_FILE_BYTES = 2 * SCHEMA_LIMITS.textBytes + 2;

const tooLarge = (): SchemaError =>
  new SchemaError(`is over ${SCHEMA_LIMITS.textBytes / 2 ** 20} MiB; split the schema with references`);

export function checkSchemaFileSize(sizeBytes: number): void {
  if (sizeBytes > MAX_SCHEMA_FILE_BYTES) throw tooLarge();
}

/** Whether a user has given a path where a schema's text belongs. */
export const isSchemaFileName = (text: string): boolean => /^[^\n;{"]+\.(?:avsc|proto|json)$/i.test(text);

/** A `.json` file is not told by its name, because Avro schemas are often saved as such. */
function typeOfFile(path: string, text: string): SchemaType {
  if (/\.avsc$/i.test(path)) return 'AVRO';
  if (/\.proto$/i.test(path)) return 'PROTOBUF';
  return guessSchemaType(text);
}

/** Throws a SchemaError, whose message is a clause that follows the file's name. */
export function readSchemaFile(
  path: string,
  bytes: Buffer,
  type?: SchemaType,
): { type: SchemaType; text: string } {
  checkSchemaFileSize(bytes.length);
  if (/\.avdl$/i.test(path))
    throw new SchemaError('is Avro IDL; turn it into an .avsc file with avro-tools idl2schemata');
  const lines = decodeText(bytes).split(/\r\n?|\n/);
  const badIndex = lines.findIndex(isUndecoded);
  if (badIndex >= 0) throw new SchemaError(`has a line, number ${badIndex + 1}, that ${NOT_UTF8}`);
  const text = lines.join('\n');
  if (Buffer.byteLength(text) > SCHEMA_LIMITS.textBytes) throw tooLarge();
  if (text.trim() === '') throw new SchemaError('is empty; put the schema in it');
  return { type: type ?? typeOfFile(path, text), text };
}

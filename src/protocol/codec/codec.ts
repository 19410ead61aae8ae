import { MalformedError } from '../errors.ts';
import { compileReader, compileWriter, type ReadMessage, type WriteMessage } from './compile.ts';
import { Reader } from './reader.ts';
import { hasVersion, type Init, type Schema } from './schema.ts';
import { Writer } from './writer.ts';

/**
 * Compiles each (schema, version) pair at its first use. The compiled functions have no state, so all brokers in the
 * process share them.
 */
function cached<T>(
  compile: (schema: Schema<unknown>, version: number) => T,
): (schema: Schema<unknown>, version: number) => T {
  const bySchema = new Map<Schema<unknown>, T[]>();
  return (schema, version) => {
    const known = bySchema.get(schema)?.[version];
    if (known) return known;
    if (!hasVersion(schema, version)) throw new MalformedError(`${schema.name} has no version ${version}`);
    const byVersion = bySchema.get(schema) ?? [];
    bySchema.set(schema, byVersion);
    return (byVersion[version] = compile(schema, version));
  };
}

const readerFor = cached<ReadMessage>(compileReader);
const writerFor = cached<WriteMessage>(compileWriter);

/**
 * Reads a message. Fields that the version lacks get their defaults, unknown tagged fields are skipped, and bytes after
 * the message are left unread. `records` fields are views into the source buffer, and every other field is copied.
 */
export function decode<T>(schema: Schema<T>, version: number, source: Buffer | Reader): T {
  return readerFor(schema, version)(source instanceof Reader ? source : new Reader(source)) as T;
}

/** Writes a message, leaving out the fields that its version lacks. */
export function encodeTo<T>(
  writer: Writer,
  schema: Schema<T>,
  version: number,
  value: Init<NoInfer<T>>,
): void {
  writerFor(schema, version)(writer, value);
}

export function encode<T>(schema: Schema<T>, version: number, value: Init<NoInfer<T>>): Buffer {
  const writer = new Writer();
  encodeTo(writer, schema, version, value);
  return writer.toBuffer();
}

/**
 * Protobuf schemas, which arrive as the text of a .proto file or as a FileDescriptorProto in base64, and are stored as text.
 * An import is a reference or a built-in file, and is never fetched or read from a disk.
 */
import { quote } from '../../host/wording.ts';
import { SchemaError } from '../format.ts';
import type { Codec, CompatibilityOptions, Incompatibility, ParsedSchema, ParseOptions } from '../format.ts';
import type { ResolvedReference, SchemaFormat } from '../format.ts';
import { SCHEMA_LIMITS } from '../limits.ts';
import { BuiltIns } from './built-ins.ts';
import { checkNewSchema, checkNotEmpty } from './check.ts';
import { problemsReading } from './compatibility.ts';
import { readDescriptor } from './descriptor/read.ts';
import { writeDescriptor } from './descriptor/write.ts';
import type { ProtoFile } from './file.ts';
import { LinkedFile } from './symbols.ts';
import { normalize } from './text/normalize.ts';
import { parseProto } from './text/parse.ts';
import { printProto } from './text/print.ts';
import { withoutExtensions } from './text/without-extensions.ts';

/** No text of a .proto file looks like this, because each statement has a semicolon or a brace. */
const BASE64 = /^[A-Za-z\d+][A-Za-z\d+/]*={0,2}$/;

/** The descriptor is printed and parsed again, because the registry stores only text, which must read back. */
function parseDescriptor(base64: string, builtIns: BuiltIns): ProtoFile {
  const text = printProto(readDescriptor(Buffer.from(base64, 'base64'), builtIns));
  try {
    return parseProto(text);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new SchemaError(
      `the descriptor is not that of a valid .proto file, which would have an error at ${error.message}`,
    );
  }
}

class ProtobufSchema implements ParsedSchema {
  readonly type = 'PROTOBUF';
  readonly references: readonly ResolvedReference[];
  readonly file: LinkedFile;
  readonly text: string;
  readonly #builtIns: BuiltIns;

  constructor(text: string, { references, isNew }: ParseOptions, builtIns: BuiltIns) {
    if (isNew && Buffer.byteLength(text) > SCHEMA_LIMITS.textBytes) {
      throw new SchemaError(`the schema is larger than ${SCHEMA_LIMITS.textBytes} bytes`);
    }
    const node = BASE64.test(text) ? parseDescriptor(text, builtIns) : parseProto(text);
    // As in Confluent, a reference's types can be used even if it is not imported, and an unused import may be missing.
    const referenced = references.map(({ name, schema }) => {
      if (schema instanceof ProtobufSchema) return schema.file;
      throw new SchemaError(`the reference ${quote(name)} is not a Protobuf schema`);
    });
    const names = new Set(references.map(({ name }) => name));
    const imported = node.imports.flatMap(({ path }) => (names.has(path) ? [] : (builtIns.file(path) ?? [])));
    this.references = references;
    this.#builtIns = builtIns;
    this.file = new LinkedFile('', node, [...referenced, ...imported], () => builtIns.all());
    this.file.missingImport = node.imports.find(({ path }) => !names.has(path) && !builtIns.file(path))?.path;
    this.text = printProto(node);
    if (isNew) {
      checkNotEmpty(this.text);
      checkNewSchema(this.file);
    }
  }

  normalizedText(): string {
    return checkNotEmpty(printProto(normalize(this.file), { isNormalized: true }));
  }

  formattedText(format: string): string {
    if (format.toLowerCase() === 'serialized')
      return writeDescriptor(this.file, this.#builtIns).toString('base64');
    return format.toLowerCase() === 'ignore_extensions'
      ? printProto(withoutExtensions(this.file.node))
      : this.text;
  }

  problemsReading(writer: ParsedSchema, { isReaderNew }: CompatibilityOptions): Incompatibility[] {
    return problemsReading(this.file, (writer as ProtobufSchema).file, isReaderNew);
  }

  async codec(): Promise<Codec> {
    const { ProtobufCodec } = await import('./codec/codec.ts');
    return new ProtobufCodec(this.file);
  }
}

class ProtobufFormat implements SchemaFormat {
  readonly #builtIns = new BuiltIns();

  parse(text: string, options: ParseOptions): ParsedSchema {
    return new ProtobufSchema(text, options, this.#builtIns);
  }
}

export const format: SchemaFormat = new ProtobufFormat();

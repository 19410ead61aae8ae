/** Avro, as the registry and the tools use it. */
import { quote } from '../../host/wording.ts';
import {
  type Codec,
  type CompatibilityOptions,
  type Incompatibility,
  type ParsedSchema,
  type ParseOptions,
  type ResolvedReference,
  SchemaError,
  type SchemaFormat,
} from '../format.ts';
import { problemsReading } from './compatibility.ts';
import { type Parsed, parseSchema } from './parse.ts';
import { printSchema } from './print.ts';
import { Scope } from './scope.ts';
import { isNamed, type NamedType } from './types.ts';

function asAvro(schema: ParsedSchema): AvroSchema {
  if (schema instanceof AvroSchema) return schema;
  throw new SchemaError(`an Avro schema cannot be used together with a ${schema.type} schema`);
}

/**
 * Lists the schemas that the references reach, each after those that it refers to. As in Confluent's registry, the first schema
 * that is met under a name stands for that name everywhere, also inside a schema that refers to another version of it.
 */
function reachedSchemas(direct: readonly ResolvedReference[]): {
  schemas: Set<AvroSchema>;
  isAnyReplaced: boolean;
} {
  const byName = new Map<string, ParsedSchema>();
  const reached = { schemas: new Set<AvroSchema>(), isAnyReplaced: false };
  const visit = ({ name, schema }: ResolvedReference): void => {
    const first = byName.get(name);
    if (first && first !== schema) reached.isAnyReplaced = true;
    if (first) return;
    byName.set(name, schema);
    if (!reached.schemas.has(asAvro(schema))) schema.references.forEach(visit);
    reached.schemas.add(asAvro(schema));
  };
  direct.forEach(visit);
  return reached;
}

/** Reads text that was printed from the user's. An error's line is not in the user's text, so it is left out. */
function rewritten<T>(read: () => T, form: string): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    throw new SchemaError(`in the schema's ${form} form, ${error.message.replace(/^line [^:]+: /, '')}`);
  }
}

class AvroSchema implements ParsedSchema {
  readonly type = 'AVRO';
  readonly references: readonly ResolvedReference[];
  readonly text: string;
  readonly #parsed: Parsed;
  readonly #isNew: boolean;
  /** The full names of the referenced schemas, which the stored text does not define again. Types inside those, it does. */
  readonly #referencedNames = new Set<string>();

  constructor(text: string, { references, isNew }: ParseOptions) {
    this.references = references;
    this.#isNew = isNew;
    const scope = new Scope();
    const { schemas, isAnyReplaced } = reachedSchemas(references);
    for (const schema of schemas) {
      const { root, ownTypes } = isAnyReplaced ? parseSchema(schema.text, scope, false) : schema.#parsed;
      const clash = ownTypes.find((type) => !scope.adopt(type));
      if (clash)
        throw new SchemaError(`the referenced schemas define the type ${quote(clash.fullName)} in two ways`);
      if (isNamed(root)) this.#referencedNames.add(root.fullName);
    }
    this.#parsed = parseSchema(text, scope, isNew);
    this.text = printSchema(this.#parsed.root, 'stored', this.#isReferenced);
    // Printing moves each definition to its first use. That can make a text that would not be read again, so it is tried now.
    if (isNew && this.text !== text)
      rewritten(() => new AvroSchema(this.text, { references, isNew: false }), 'stored');
  }

  readonly #isReferenced = (type: NamedType): boolean => this.#referencedNames.has(type.fullName);

  normalizedText(): string {
    const text = printSchema(this.#parsed.root, 'normalized', this.#isReferenced);
    return rewritten(
      () => new AvroSchema(text, { references: this.references, isNew: this.#isNew }).text,
      'normalized',
    );
  }

  formattedText(name: string): string {
    return name.toLowerCase() === 'resolved'
      ? printSchema(this.#parsed.root, 'stored', () => false)
      : this.text;
  }

  problemsReading(writer: ParsedSchema, { isReaderNew }: CompatibilityOptions): Incompatibility[] {
    return problemsReading(this.#parsed.root, asAvro(writer).#parsed.root, isReaderNew);
  }

  async codec(): Promise<Codec> {
    const { createCodec } = await import('./codec/index.ts');
    return createCodec(this.#parsed.root);
  }
}

export const format: SchemaFormat = { parse: (text, options) => new AvroSchema(text, options) };

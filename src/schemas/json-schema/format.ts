/** JSON Schema, in drafts 4, 6, 7, 2019-09 and 2020-12. */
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
import { SCHEMA_LIMITS } from '../limits.ts';
import { checkSchema } from './check.ts';
import { problemsReading } from './diff/compare.ts';
import { SchemaDocument } from './document.ts';
import { excerpt } from './wording.ts';
import { normalizedText, storedText } from './text.ts';

class JsonSchema implements ParsedSchema {
  readonly type = 'JSON';
  readonly references: readonly ResolvedReference[];
  readonly text: string;
  readonly #document: SchemaDocument;
  #isChecked = false;
  #codec: Promise<Codec> | undefined;

  constructor(text: string, { references, isNew }: ParseOptions) {
    if (Buffer.byteLength(text) > SCHEMA_LIMITS.textBytes) {
      throw new SchemaError(`The schema is larger than ${SCHEMA_LIMITS.textBytes} bytes.`);
    }
    const documents = references.map(({ name, schema }): [string, SchemaDocument] => {
      if (#document in schema) return [name, schema.#document];
      throw new SchemaError(
        `The reference ${excerpt(name)} is of the type ${schema.type}, and must be a JSON Schema.`,
      );
    });
    this.references = references;
    this.#document = new SchemaDocument(text, new Map(documents));
    this.text = storedText(this.#document.root);
    if (isNew) this.#checked();
  }

  normalizedText(): string {
    return normalizedText(this.#document.root);
  }

  formattedText(): string {
    return this.text;
  }

  problemsReading(writer: ParsedSchema, options: CompatibilityOptions): Incompatibility[] {
    return problemsReading(this.#checked(), (writer as JsonSchema).#checked(), options);
  }

  codec(): Promise<Codec> {
    return (this.#codec ??= import('./codec/codec.ts').then(({ createCodec }) =>
      createCodec(this.#document),
    ));
  }

  /** A stored schema is served unchecked, but only a sound one can be compared. */
  #checked(): SchemaDocument {
    if (!this.#isChecked) checkSchema(this.#document);
    this.#isChecked = true;
    return this.#document;
  }
}

export const format: SchemaFormat = { parse: (text, options) => new JsonSchema(text, options) };

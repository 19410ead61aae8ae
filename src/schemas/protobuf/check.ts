/** The checks of a new schema that go beyond its grammar. They refuse what Confluent does, which is less than protoc does. */
import { quote } from '../../host/wording.ts';
import { SchemaError } from '../format.ts';
import {
  allFields,
  type Declarations,
  type Field,
  hasQuotedDefault,
  type Located,
  optionText,
  type Reserved,
  schemaError,
} from './file.ts';
import type { LinkedFile } from './symbols.ts';
import { normalize } from './text/normalize.ts';

function checkDistinct(declared: readonly (Located & { name: string })[]): void {
  const names = new Set<string>();
  for (const node of declared.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))) {
    if (names.has(node.name)) throw schemaError(node, `${quote(node.name)} is declared twice`);
    names.add(node.name);
  }
}

/** The stored text has these strings without escapes, so it would not read back as it was meant. */
function checkUnescaped(text: string, what: string, place: Located): void {
  if (/["\\\n]/.test(text))
    throw schemaError(place, `${what} ${quote(text)} cannot hold a quote, a backslash or a line break`);
}

function checkReserved(reserved: readonly Reserved[]): void {
  for (const statement of reserved) {
    for (const item of statement.items)
      if (typeof item === 'string') checkUnescaped(item, 'the reserved name', statement);
  }
}

function checkFields(fields: readonly Field[]): void {
  for (const field of fields) {
    if (field.group) checkFields(field.group.fields);
    const text = optionText(field.options, 'default');
    if (text === undefined || hasQuotedDefault(field) || /^[\w.-]+$/.test(text)) continue;
    throw schemaError(
      field,
      `the default of the field ${quote(field.name)} is stored without quotes, as in Confluent's registry, ` +
        'so it must be one word of letters, digits, dots and hyphens',
    );
  }
}

function checkDeclarations(owner: Declarations): void {
  for (const { reserved } of [...owner.messages, ...owner.enums]) checkReserved(reserved);
  for (const { fields } of owner.extends) checkFields(fields);
  for (const message of owner.messages) {
    checkFields(allFields(message));
    checkDeclarations(message);
  }
}

/** A file of comments has an empty stored text, and a file that only says it is proto2 has an empty normalized one. */
export function checkNotEmpty(text: string): string {
  if (text === '') throw new SchemaError('the schema declares nothing');
  return text;
}

/** Throws SchemaError. */
export function checkNewSchema(file: LinkedFile): void {
  const { node } = file;
  checkDistinct([...node.messages, ...node.enums]);
  checkDistinct(node.services);
  for (const each of node.imports) checkUnescaped(each.path, 'the import', each);
  checkDeclarations(node);
  normalize(file);
}

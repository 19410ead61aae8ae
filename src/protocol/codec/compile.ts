/**
 * Compiles one version of a schema into a function that reads the message and a function that writes it. Kafka
 * generates Java classes for this at build time.
 *
 * The functions are generated as JavaScript source, because V8 then gives each struct one fixed shape and inlines the
 * calls. That source contains only names and numbers from the tables in messages/, and never a client's input.
 */
import { ZERO_UUID } from '../uuid.ts';
import type { Reader } from './reader.ts';
import { type Field, type FieldType, includesVersion, type Schema } from './schema.ts';
import type { Writer } from './writer.ts';

export type ReadMessage = (reader: Reader) => unknown;
export type WriteMessage = (writer: Writer, value: unknown) => void;

interface Unit {
  readonly version: number;
  readonly flexible: boolean;
  /** The source of the functions that have been generated so far. */
  readonly functions: string[];
}

const NO_BYTES = Buffer.alloc(0);

function declare(unit: Unit, parameters: string, body: string): string {
  const name = `f${unit.functions.length}`;
  unit.functions.push(`function ${name}(${parameters}) {\n${body}\n}`);
  return name;
}

function link(schema: Schema<unknown>, version: number, declareRoot: (unit: Unit) => string): unknown {
  const unit = { version, flexible: version >= schema.flexibleFrom, functions: [] };
  const root = declareRoot(unit);
  // oxlint-disable-next-line typescript/no-implied-eval
  return new Function('NO_BYTES', `'use strict';\n${unit.functions.join('\n')}\nreturn ${root};`)(NO_BYTES);
}

function emptyValue(type: FieldType): string {
  if (typeof type === 'object') {
    if ('array' in type) return '[]';
    return `{ ${type.struct.map((field) => `${field[0]}: ${defaultValue(field)}`).join(', ')} }`;
  }
  if (type === 'bytes' || type === 'records') return 'NO_BYTES';
  if (type === 'uuid') return `'${ZERO_UUID}'`;
  if (type === 'string') return "''";
  if (type === 'bool') return 'false';
  return type === 'int64' ? '0n' : '0';
}

function defaultValue([, type, , options]: Field): string {
  const value = options?.default;
  if (value === undefined) return emptyValue(type);
  return typeof value === 'bigint' ? `${value}n` : JSON.stringify(value);
}

function isPresent(unit: Unit, field: Field): boolean {
  return includesVersion(field[2], unit.version);
}

function isNullable(unit: Unit, field: Field): boolean {
  return includesVersion(field[3]?.nullable, unit.version);
}

function taggedFields(unit: Unit, fields: readonly Field[]): { tag: number; field: Field }[] {
  return fields
    .map((field) => ({ tag: field[3]?.tag ?? -1, field }))
    .filter(({ tag, field }) => tag >= 0 && isPresent(unit, field))
    .sort((a, b) => a.tag - b.tag);
}

function readValue(unit: Unit, type: FieldType, nullable: boolean): string {
  const sized = (fixedLength: string, read: (length: string) => string): string => {
    const length = unit.flexible ? 'r.uvarint() - 1' : `r.${fixedLength}()`;
    return nullable ? `(n = ${length}) < 0 ? null : ${read('n')}` : read(length);
  };
  if (type === 'string') return sized('int16', (length) => `r.string(${length})`);
  if (type === 'bytes' || type === 'records') return sized('int32', (length) => `r.${type}(${length})`);
  if (typeof type === 'string') return `r.${type}()`;
  if ('struct' in type)
    return `${nullable ? 'r.int8() <= 0 ? null : ' : ''}${readStruct(unit, type.struct)}(r)`;
  const readItem = declare(unit, 'r', `return ${readValue(unit, type.array, false)};`);
  return sized('int32', (length) => `r.array(${length}, ${readItem})`);
}

function readStruct(unit: Unit, fields: readonly Field[]): string {
  const read = (field: Field): string => readValue(unit, field[1], isNullable(unit, field));
  const properties = fields.map((field) => {
    const inline = isPresent(unit, field) && field[3]?.tag === undefined;
    return `${field[0]}: ${inline ? read(field) : defaultValue(field)}`;
  });
  const lines = ['let n;', `const v = { ${properties.join(', ')} };`];
  if (unit.flexible) {
    lines.push(
      'for (let count = r.uvarint(); count > 0; count--) {',
      'const tag = r.uvarint(), size = r.uvarint();',
      ...taggedFields(unit, fields).map(
        ({ tag, field }) => `if (tag === ${tag}) v.${field[0]} = ${read(field)}; else`,
      ),
      'r.skip(size);',
      '}',
    );
  }
  return declare(unit, 'r', [...lines, 'return v;'].join('\n'));
}

/**
 * Returns the source of a statement that writes a value. `nullMark` is the byte that is written for a null struct, and
 * is undefined if the field is not nullable.
 */
function writeValue(unit: Unit, type: FieldType, nullMark: number | undefined, value: string): string {
  if (type === 'string' || type === 'bytes' || type === 'records')
    return `w.${type}(${value}, ${unit.flexible});`;
  if (typeof type === 'string') return `w.${type}(${value});`;
  if ('array' in type) {
    const writeItem = declare(unit, 'w, v', writeValue(unit, type.array, undefined, 'v'));
    return `w.array(${value}, ${unit.flexible}, ${writeItem});`;
  }
  const write = `${writeStruct(unit, type.struct)}(w, ${value});`;
  return nullMark === undefined
    ? write
    : `if (${value} === null) w.int8(${nullMark}); else { w.int8(1); ${write} }`;
}

/**
 * Returns an expression for the field's value. In a version where the field is not nullable, null is written as the
 * empty value.
 */
function valueOf(unit: Unit, field: Field, owner: string): string {
  const given = `${owner}.${field[0]}`;
  if (isNullable(unit, field)) return `(${given} === undefined ? ${defaultValue(field)} : ${given})`;
  return `(${given} ?? ${field[3]?.default === null ? emptyValue(field[1]) : defaultValue(field)})`;
}

/** Returns an expression that is true if the field differs from its default. Only then is a tagged field written. */
function differsFromDefault(unit: Unit, field: Field, owner: string): string {
  const [, type, , options] = field;
  const value = valueOf(unit, field, owner);
  if (options?.default === null) return `${value} !== null`;
  if (typeof type === 'object' && 'struct' in type) {
    const present = type.struct.filter((inner) => isPresent(unit, inner));
    const differences = present.map((inner) => differsFromDefault(unit, inner, `${owner}.${field[0]}`));
    const ifNull = isNullable(unit, field) ? `${owner}.${field[0]} === null || ` : '';
    return `(${ifNull}(${owner}.${field[0]} != null && (${differences.join(' || ')})))`;
  }
  if (typeof type === 'object' || type === 'bytes') return `${value}?.length !== 0`;
  // The comparison is loose, so that a number equals the bigint of the same value.
  return `${value} != ${defaultValue(field)}`;
}

function writeStruct(unit: Unit, fields: readonly Field[]): string {
  const write = (field: Field): string => {
    const nullMark = field[3]?.tag === undefined ? -1 : 0;
    return writeValue(
      unit,
      field[1],
      isNullable(unit, field) ? nullMark : undefined,
      valueOf(unit, field, 'v'),
    );
  };
  const lines = fields.filter((field) => isPresent(unit, field) && field[3]?.tag === undefined).map(write);
  if (unit.flexible) {
    const tagged = taggedFields(unit, fields);
    lines.push(
      ...tagged.map(({ tag, field }) => `const has${tag} = ${differsFromDefault(unit, field, 'v')};`),
      `w.uvarint(${['0', ...tagged.map(({ tag }) => `has${tag}`)].join(' + ')});`,
      ...tagged.map(({ tag, field }) => `if (has${tag}) w.taggedField(${tag}, (w) => { ${write(field)} });`),
    );
  }
  return declare(unit, 'w, v', lines.join('\n'));
}

export function compileReader(schema: Schema<unknown>, version: number): ReadMessage {
  return link(schema, version, (unit) => readStruct(unit, schema.fields)) as ReadMessage;
}

export function compileWriter(schema: Schema<unknown>, version: number): WriteMessage {
  return link(schema, version, (unit) => writeStruct(unit, schema.fields)) as WriteMessage;
}

/**
 * Any API's reply to a request that failed, made from its schema. Requests and replies list the same topics, partitions
 * or groups, so each list in a reply that can carry an error mirrors the request's list at that level.
 */
import type { Fields } from '../config/shapes.ts';
import { type Field, type FieldType, includesVersion, type Schema } from '../protocol/codec/schema.ts';

const ERROR_FIELDS = new Set(['errorCode', 'partitionErrorCode']);

/** The field that lists what a request or one of its entries is about. Those of other versions decode as empty. */
export function listFieldOf(fields: Fields): string {
  return Object.keys(fields).find((name) => Array.isArray(fields[name]) && fields[name].length > 0) ?? '';
}

export function listIn(fields: Fields): unknown[] {
  return (fields[listFieldOf(fields)] as unknown[] | undefined) ?? [];
}

function entryFieldsOf(type: FieldType): readonly Field[] | undefined {
  const entry = typeof type === 'object' && 'array' in type ? type.array : undefined;
  return typeof entry === 'object' && 'struct' in entry ? entry.struct : undefined;
}

function carriesErrors(fields: readonly Field[]): boolean {
  return fields.some(([name, type]) => ERROR_FIELDS.has(name) || carriesErrors(entryFieldsOf(type) ?? []));
}

/** An entry that is a bare name or number belongs in the reply's first field of that type. */
function asFields(entry: unknown, fields: readonly Field[]): Fields {
  // Only Fetch names a partition's number in two ways.
  if (typeof entry === 'object') return { partitionIndex: (entry as Fields).partition, ...entry };
  const wanted = typeof entry === 'string' ? 'string' : 'int32';
  const [name = ''] = fields.find(([each, type]) => type === wanted && each !== 'errorMessage') ?? [];
  return { [name]: entry };
}

export function errorReply(
  schema: Schema<unknown>,
  version: number,
  entries: readonly unknown[],
  code: number,
): Fields {
  function mirror(allFields: readonly Field[], asked: unknown, list: readonly unknown[]): Fields {
    const fields = allFields.filter(([, , versions]) => includesVersion(versions, version));
    const source = asFields(asked, fields);
    const reply: Fields = {};
    for (const [name, type, , options] of fields) {
      const inner = entryFieldsOf(type);
      if (ERROR_FIELDS.has(name)) reply[name] = code;
      else if (inner && carriesErrors(inner))
        reply[name] = list.map((entry) =>
          mirror(inner, entry, typeof entry === 'object' ? listIn(entry as Fields) : []),
        );
      else if (typeof type === 'string' && type !== 'records')
        reply[name] = source[name] ?? (type === 'int64' ? -1 : options?.default);
    }
    return reply;
  }
  return mirror(schema.fields, {}, entries);
}

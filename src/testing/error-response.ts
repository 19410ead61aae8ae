/**
 * Builds the error response to a request of any API from the response's schema. Kafka has a
 * `getErrorResponse` method in each request class for this.
 *
 * A request and its response list the same topics, partitions or groups. So each list in the response that
 * can carry an error code gets one entry for each entry of the request's list at the same depth.
 */
import type { Fields } from '../config/argument-checks.ts';
import { type Field, type FieldType, includesVersion, type Schema } from '../protocol/codec/schema.ts';

const ERROR_FIELDS = new Set(['errorCode', 'partitionErrorCode']);

/**
 * Returns the name of the first non-empty list in a request or in one of its entries, such as `topics`. The
 * lists of other versions decode as empty, so they are never chosen.
 */
export function listFieldName(fields: Fields): string {
  return Object.keys(fields).find((name) => Array.isArray(fields[name]) && fields[name].length > 0) ?? '';
}

export function listedEntries(fields: Fields): unknown[] {
  return (fields[listFieldName(fields)] as unknown[] | undefined) ?? [];
}

function arrayEntryFields(type: FieldType): readonly Field[] | undefined {
  const entry = typeof type === 'object' && 'array' in type ? type.array : undefined;
  return typeof entry === 'object' && 'struct' in entry ? entry.struct : undefined;
}

function carriesErrors(fields: readonly Field[]): boolean {
  return fields.some(([name, type]) => ERROR_FIELDS.has(name) || carriesErrors(arrayEntryFields(type) ?? []));
}

/**
 * Converts an element of a request's array, such as a topic or a partition, to the fields that identify it in the
 * response. An element that is only a string or a number goes into the response's first field of that type.
 */
function asFields(entry: unknown, fields: readonly Field[]): Fields {
  // Fetch calls a partition's index `partition` in the request, and `partitionIndex` in the response.
  if (typeof entry === 'object') return { partitionIndex: (entry as Fields).partition, ...entry };
  const wanted = typeof entry === 'string' ? 'string' : 'int32';
  const [name = ''] = fields.find(([each, type]) => type === wanted && each !== 'errorMessage') ?? [];
  return { [name]: entry };
}

export function errorResponse(
  schema: Schema<unknown>,
  version: number,
  entries: readonly unknown[],
  code: number,
): Fields {
  function mirror(allFields: readonly Field[], requestEntry: unknown, list: readonly unknown[]): Fields {
    const fields = allFields.filter(([, , versions]) => includesVersion(versions, version));
    const source = asFields(requestEntry, fields);
    const response: Fields = {};
    for (const [name, type, , options] of fields) {
      const inner = arrayEntryFields(type);
      if (ERROR_FIELDS.has(name)) response[name] = code;
      else if (inner && carriesErrors(inner))
        response[name] = list.map((entry) =>
          mirror(inner, entry, typeof entry === 'object' ? listedEntries(entry as Fields) : []),
        );
      else if (typeof type === 'string' && type !== 'records')
        response[name] = source[name] ?? (type === 'int64' ? -1 : options?.default);
    }
    return response;
  }
  return mirror(schema.fields, {}, entries);
}

/**
 * Requests that only Kafka serves, and for which Ottla has no tables. Their tables are built from the schemas in
 * Kafka's jars.
 */
import { type JarField, type JarSchema, readJarSchemas } from '../../scripts/schemas/jar-schemas.ts';
import type { Api, Field, FieldType, Scalar, Schema } from '../../src/protocol/codec/schema.ts';

/** Declared defaults other than null are left out, so a request must name each field that is not zero or empty. */
function fieldsOf(schema: JarSchema, fields: JarField[]): Field[] {
  return fields.map((field) => {
    const item = field.type.replace('[]', '');
    const inner = field.fields ?? schema.commonStructs?.find(({ name }) => name === item)?.fields;
    const type: FieldType = inner ? { struct: fieldsOf(schema, inner) } : (item as Scalar);
    return [
      field.name.replace(/^./, (first) => first.toLowerCase()),
      field.type.startsWith('[]') ? { array: type } : type,
      field.versions ?? '0+',
      {
        nullable: field.nullableVersions,
        tag: field.tag === undefined ? undefined : Number(field.tag),
        default: String(field.default) === 'null' ? null : undefined,
      },
    ];
  });
}

function tableOf<T>(schema: JarSchema): Schema<T> {
  const [first, last = first] = schema.validVersions.split('-');
  return {
    name: schema.name,
    minVersion: Number(first),
    maxVersion: Number(last),
    flexibleFrom: schema.flexibleVersions === 'none' ? Infinity : parseInt(schema.flexibleVersions),
    fields: fieldsOf(schema, schema.fields),
  };
}

/** Returns a function that builds an API's tables from its name. */
export function jarApis(): <Response>(name: string) => Api<unknown, Response> {
  const schemas = readJarSchemas();
  return (name) => {
    const [request, response] = [schemas.get(`${name}Request`), schemas.get(`${name}Response`)];
    if (request?.apiKey === undefined || !response) throw new Error(`Kafka has no API named ${name}`);
    return { name, key: request.apiKey, request: tableOf(request), response: tableOf(response) };
  };
}

import type { SchemaSource } from '../schemas/source.ts';
import type { RecordsArguments } from './arguments.ts';
import type { PageConverter, ReturnedRecord } from './matching-records.ts';
import type { NewSchema } from './schema-arguments.ts';
import type { SchemaKit } from './schema-records.ts';
import type { RegisteredSchema } from './types.ts';

/** Loads the test kit's schema code at its first use. */
export type LazySchemas = () => Promise<SchemaKit>;

export function lazySchemas(source: () => SchemaSource | Promise<SchemaSource>): LazySchemas {
  let loading: Promise<SchemaKit> | undefined;
  const load = async (): Promise<SchemaKit> =>
    new (await import('./schema-records.ts')).SchemaKit(await source());
  return () => (loading ??= load());
}

export async function registerSchema(newSchema: NewSchema, schemas: LazySchemas): Promise<RegisteredSchema> {
  const { subject, version, id, guid } = await (await schemas()).register(newSchema);
  return { subject, version, id, guid };
}

/** The loading is left to the first record, so that a call takes its place in the kit's order of calls at once. */
export function converterFor(
  { topic, isDecoded }: RecordsArguments,
  schemas: LazySchemas,
): PageConverter<ReturnedRecord> {
  if (!isDecoded) return () => (record) => record;
  return () => {
    let decode: ReturnType<SchemaKit['pageDecoder']> | undefined;
    return async (record) => (decode ??= (await schemas()).pageDecoder(topic))(record);
  };
}

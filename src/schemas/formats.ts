/** The schema languages. Each loads at its first use. */
import { SchemaError, type SchemaFormat, type SchemaType } from './format.ts';

const LOADERS: Partial<Record<SchemaType, () => Promise<{ format: SchemaFormat }>>> = {
  JSON: () => import('./json-schema/format.ts'),
  AVRO: () => import('./avro/format.ts'),
  PROTOBUF: () => import('./protobuf/format.ts'),
};

export async function loadFormat(type: SchemaType): Promise<SchemaFormat> {
  const load = LOADERS[type];
  if (!load) throw new SchemaError(`The schema type ${type} is not supported`);
  return (await load()).format;
}

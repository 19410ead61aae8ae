import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { kafkaJars } from '../../compat/kafka/jars.ts';

export interface JarField {
  name: string;
  type: string;
  versions?: string;
  nullableVersions?: string;
  taggedVersions?: string;
  flexibleVersions?: string;
  tag?: number | string;
  default?: string | number | boolean | null;
  fields?: JarField[];
}

export interface JarSchema {
  name: string;
  apiKey?: number;
  validVersions: string;
  flexibleVersions: string;
  latestVersionUnstable?: boolean;
  fields: JarField[];
  commonStructs?: { name: string; fields: JarField[] }[];
}

/** Every message and record schema in the pinned release's jars, by name. */
export function readJarSchemas(): Map<string, JarSchema> {
  const schemas = new Map<string, JarSchema>();
  const directory = kafkaJars();
  for (const jar of readdirSync(directory).filter((name) => name.startsWith('kafka-'))) {
    const files = unzipSync(readFileSync(join(directory, jar)), {
      filter: ({ name }) => /(message|metadata)\/\w+\.json$/.test(name),
    });
    for (const bytes of Object.values(files)) {
      const json = new TextDecoder().decode(bytes).replace(/^\s*\/\/.*$/gm, '');
      const schema = JSON.parse(json) as JarSchema;
      schemas.set(schema.name, schema);
    }
  }
  return schemas;
}

/** Turns the HTTP API's OpenAPI file into the console's types, so that the compiler checks each call against its route. */
import fs from 'node:fs';
import path from 'node:path';
import { format, type FormatConfig } from 'oxfmt';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { createApp } from '../../src/http/api/app.ts';
import { startWithKit } from '../../src/testing/kit.ts';
import { root } from '../build/root.ts';

export const API_TYPES_FILE = path.join(root, 'src/console/api/types.ts');

interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

interface Message {
  required?: boolean;
  content: Record<string, { schema: Schema }>;
}

interface Operation {
  parameters?: { name: string; required?: boolean; schema: Schema }[];
  requestBody?: Message;
  responses: { 200: Message };
}

interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/** A longer list, such as that of Kafka's error names, becomes `string`. */
const MAX_ENUM_LENGTH = 20;

const member = (name: string, isRequired: boolean | undefined, schema: Schema): string =>
  `${name}${isRequired ? '' : '?'}: ${typeOf(schema)};`;

function objectType({ properties, required = [], additionalProperties: values }: Schema): string {
  if (!properties) return `Record<string, ${typeof values === 'object' ? typeOf(values) : 'unknown'}>`;
  const members = Object.entries(properties).map(([name, each]) =>
    member(name, required.includes(name), each),
  );
  return `{ ${members.join(' ')} }`;
}

function typeOf(schema: Schema): string {
  const { $ref, type, anyOf = schema.oneOf, allOf, enum: values, items = {} } = schema;
  if ($ref) return path.posix.basename($ref);
  if (anyOf) return `(${anyOf.map(typeOf).join(' | ')})`;
  // A reference that has a description of its own is wrapped in `allOf`.
  if (allOf) return typeOf(allOf[0]!);
  if (values && values.length <= MAX_ENUM_LENGTH)
    return `(${values.map((each) => JSON.stringify(each)).join(' | ')})`;
  if (Array.isArray(type)) return `(${type.map((each) => typeOf({ ...schema, type: each })).join(' | ')})`;
  if (type === 'object') return objectType(schema);
  if (type === 'array') return `${typeOf(items)}[]`;
  return type === 'integer' ? 'number' : (type ?? 'unknown');
}

const schemaOf = ({ content }: Message): Schema => Object.values(content)[0]!.schema;

function routeType({ parameters = [], requestBody, responses }: Operation): string {
  const inputs = parameters.map(({ name, required, schema }) => member(name, required, schema));
  if (requestBody) inputs.push(member('body', requestBody.required, schemaOf(requestBody)));
  return `{ input: { ${inputs.join(' ')} }; output: ${typeOf(schemaOf(responses[200]))} }`;
}

export async function apiTypes(): Promise<string> {
  const context = await startWithKit(readLibraryOptions({}));
  const response = await createApp(context).request('/api/openapi.json');
  const { paths, components } = (await response.json()) as OpenApi;
  await context.kit.close();
  const routes = Object.entries(paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(
      ([method, each]) => `'${method.toUpperCase()} ${template}': ${routeType(each)};`,
    ),
  );
  const source = [
    '// `npm run schemas` generates this file from the OpenAPI file, which also describes the fields.',
    `export interface Routes {\n${routes.join('\n')}\n}`,
    ...Object.entries(components.schemas).map(([name, schema]) => `export type ${name} = ${typeOf(schema)};`),
  ].join('\n\n');
  const style = JSON.parse(fs.readFileSync(path.join(root, '.oxfmtrc.json'), 'utf8')) as FormatConfig;
  return (await format(API_TYPES_FILE, source, style)).code;
}

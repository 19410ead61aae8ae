/**
 * The test kit's routes for schemas. Confluent's REST API at `/registry` has much more. These take the API's token and
 * give its errors, so `connectBroker` needs no second kind of client.
 */
import { badOption } from '../../config/argument-checks.ts';
import { SCHEMA_TYPES } from '../../schemas/format.ts';
import type { SchemaSource, SchemaText } from '../../schemas/source.ts';
import type { ApiContext, Router } from './router.ts';
import { integerParameter, z } from './schemas.ts';

const Reference = z.strictObject({ name: z.string(), subject: z.string(), version: z.int() });

const Schema = z
  .object({
    type: z.enum(SCHEMA_TYPES),
    text: z.string(),
    references: z.array(Reference),
    subject: z.string().optional(),
    version: z.int().optional(),
    id: z.int().optional(),
    guid: z.string().optional(),
  })
  .openapi('Schema');

const SCHEMA_QUERY = {
  subject: z.string().optional().describe('With `id`, it only chooses the context.'),
  version: integerParameter(z.int().min(1)).optional().describe('The default is the latest.'),
  id: integerParameter().optional(),
  guid: z.string().optional(),
};

function lookUp(
  source: SchemaSource,
  { subject, version, id, guid }: z.output<z.ZodObject<typeof SCHEMA_QUERY>>,
): Promise<SchemaText | undefined> {
  if ([version, id, guid].filter((each) => each !== undefined).length > 1)
    throw badOption('version, id and guid each name a schema; give one.');
  if (id !== undefined) return source.byId(id, subject);
  if (guid !== undefined) return source.byGuid(guid);
  if (subject === undefined) throw badOption('The query names no schema; give a subject, an id or a guid.');
  return source.version(subject, version ?? 'latest');
}

/** The registry's own objects may hold more than these members. */
function describe(
  schema: SchemaText & Partial<Record<'version' | 'id', number>> & { guid?: string },
): z.output<typeof Schema> {
  const { type, text, references, subject, version, id, guid } = schema;
  return { type, text, references: [...references], subject, version, id, guid };
}

export function registryRoutes(router: Router, { controls }: ApiContext): void {
  const source = async (): Promise<SchemaSource> => (await controls.serde()).source;

  router.json(
    {
      name: 'listSubjects',
      method: 'get',
      path: '/api/subjects',
      summary: "List the registry's subjects",
      response: z.object({ subjects: z.array(z.string()) }),
    },
    async () => ({ subjects: await (await source()).subjects() }),
  );

  router.json(
    {
      name: 'findSchema',
      method: 'get',
      path: '/api/schema',
      summary: 'Look up a schema by its subject, id or GUID',
      query: SCHEMA_QUERY,
      response: z.object({ schema: Schema.nullable().describe('Null if there is no such schema.') }),
    },
    async ({ query }) => {
      const schema = await lookUp(await source(), query);
      return { schema: schema ? describe(schema) : null };
    },
  );

  router.json(
    {
      name: 'registerSchema',
      method: 'post',
      path: '/api/schemas',
      summary: 'Register a schema',
      description: 'It becomes the next version of the subject, unless the subject has it already.',
      body: z.strictObject({
        subject: z.string(),
        schema: z.string().describe("The schema's text."),
        type: z.enum(SCHEMA_TYPES).optional().describe('By default it is told from the text.'),
        references: z
          .array(Reference.extend({ version: z.int().min(-1).default(-1).describe('-1 means the latest.') }))
          .default([]),
      }),
      response: Schema,
    },
    async ({ body: { subject, schema, type, references } }) =>
      describe(await (await controls.schemas()).register({ subject, schema, type, references })),
  );
}

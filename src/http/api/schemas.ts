/** The schemas that several areas of the API share. Take `z` from here, because this one can describe itself in OpenAPI. */
import { z } from '@hono/zod-openapi';

export { z };

export const ErrorBody = z
  .object({
    code: z.string().openapi({ description: 'A stable code for programs.', example: 'OTTLA_UNKNOWN_TOPIC' }),
    message: z.string().openapi({ description: 'One line that names the cause and the fix.' }),
  })
  .openapi('Error');

/** The response of a route that has nothing to report. */
export const Done = z.object({}).openapi('Done');

/** A key, a value or a header's value. Convert it with `toBuffer`. */
export const Bytes = z
  .union([z.string(), z.strictObject({ base64: z.base64() })], {
    error: 'expected a string, or { "base64": "..." } with valid base64',
  })
  .openapi('Bytes', { description: 'UTF-8 text as a string, or any bytes in base64.' });
export type Bytes = z.infer<typeof Bytes>;

export function toBuffer(bytes: Bytes): Buffer {
  return typeof bytes === 'string' ? Buffer.from(bytes) : Buffer.from(bytes.base64, 'base64');
}

const Decoding = z
  .object({
    type: z.enum(['avro', 'protobuf', 'json-schema', 'json', 'text', 'bytes']),
    schemaId: z.int().optional(),
    schemaGuid: z.string().optional().describe('It stands in place of the id if a header names the schema.'),
    message: z.string().optional().describe('The full name of the Protobuf message.'),
    json: z.string().nullable().describe('The decoded value as JSON text, in which every number is exact.'),
    isTruncated: z.boolean().describe('Whether `json` is cut short, and so does not parse.'),
    reason: z
      .string()
      .optional()
      .describe('Why it does not decode. The type is then bytes, and `json` is null.'),
  })
  .openapi('Decoding', { description: 'It is present only if the key or the value names a schema.' });

export const DECODED_PARTS = { decodedKey: Decoding.optional(), decodedValue: Decoding.optional() };

/** A whole number in a query or a path, where every value arrives as text: `integerParameter(z.int().min(1))`. */
export function integerParameter(schema: z.ZodNumber = z.int().min(0)): z.ZodType<number> {
  return z.preprocess(
    (text) => (typeof text === 'string' && /^-?\d+$/.test(text) ? Number(text) : text),
    schema,
  );
}

/** `true` or `false` in a query, in any letter case, because Python's clients send `True`. */
export function booleanParameter(): z.ZodType<boolean> {
  const read = (text: unknown): unknown =>
    typeof text === 'string' && /^(?:true|false)$/i.test(text) ? text.toLowerCase() === 'true' : text;
  return z.preprocess(read, z.boolean());
}

/** A parameter that a query may repeat: `?topic=a&topic=b`. */
export function listParameter<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(item));
}

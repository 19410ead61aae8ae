/** Reads and checks a request's input, and words what is wrong with it. */
import { isUtf8 } from 'node:buffer';
import { badOption } from '../../config/argument-checks.ts';
import { messageOf } from '../../host/errors.ts';
import { closestName, escapeControls, quote } from '../../host/wording.ts';
import { HttpError } from '../errors.ts';
import { type Exchange, JSON_TYPE } from '../exchange.ts';
import { checkJsonLimits } from './json-limits.ts';
import { z } from './schemas.ts';

/**
 * Returns the body's text, which is empty if there is none. Only JSON's content type is accepted. A browser asks the server
 * before it sends that type for a foreign page, so this rule holds even where a browser leaves out the Origin header.
 */
async function readJsonText(exchange: Exchange): Promise<string> {
  const { method, headers } = exchange.request;
  if (method === 'GET' || method === 'HEAD') return '';
  const type = headers['content-type']?.split(';', 1)[0]!.trim().toLowerCase();
  const hasBody = headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
  if (type === undefined && !hasBody) return '';
  if (type !== JSON_TYPE) {
    const problem =
      type === undefined ? 'The body has no Content-Type' : `The Content-Type is ${quote(type)}`;
    const fix = `send JSON with "Content-Type: ${JSON_TYPE}", as curl --json does`;
    throw new HttpError(415, 'OTTLA_BAD_CONTENT_TYPE', `${problem}; ${fix}.`);
  }
  if ((headers['content-encoding'] ?? 'identity') !== 'identity')
    throw new HttpError(
      415,
      'OTTLA_BAD_CONTENT_TYPE',
      'The body has a Content-Encoding; send it uncompressed.',
    );
  const bytes = await exchange.readBody();
  if (!isUtf8(bytes))
    throw new HttpError(400, 'OTTLA_BAD_JSON', 'The body is not UTF-8; send JSON in UTF-8.');
  return bytes.toString().replace(/^\ufeff/, '');
}

function parseJson(text: string): unknown {
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the mistake, which may be a password.
    const cause = escapeControls(messageOf(error).replace(/, (\.\.\.)?"[^]*$/, ''));
    throw new HttpError(400, 'OTTLA_BAD_JSON', `The body is not valid JSON: ${cause}.`);
  }
}

type Place = 'path' | 'query' | 'body';

function describeIssue(place: Place, schema: z.ZodType, issue: z.core.$ZodIssue): string {
  const noun = place === 'body' ? 'field' : 'parameter';
  const isWhole = issue.path.length === 0;
  const subject = isWhole ? `The ${place}` : `The ${place}'s ${noun} ${quote(z.core.toDotPath(issue.path))}`;
  if (issue.code === 'unrecognized_keys') {
    const name = issue.keys[0]!;
    const known = isWhole && schema instanceof z.ZodObject ? Object.keys(schema.shape) : undefined;
    const suggestion = known && closestName(name, known);
    const fix = known?.length ? `its ${noun}s are ${known.join(', ')}.` : 'leave it out.';
    return `${subject} has no ${noun} ${quote(name)}; ${suggestion ? `did you mean ${suggestion}?` : fix}`;
  }
  if (issue.input === undefined) return `${subject} is missing; add it.`;
  const problem = issue.message
    .replace(/^Invalid (input|option): /, '')
    .replace(/^\w/, (first) => first.toLowerCase());
  // All that a query or a path holds is text, so the value says more than its type. A body's value may be a secret.
  const received = place !== 'body' && typeof issue.input === 'string' ? quote(issue.input) : 'string';
  const shown = escapeControls(problem).replace(/received string$/, () => `received ${received}`);
  return `${subject} is wrong: ${shown.replace(/\.$/, '')}.`;
}

/** Returns the input as the schema parses it. Throws a UserError about the first mistake. */
export function checkInput<Schema extends z.ZodType>(
  place: Place,
  schema: Schema,
  given: unknown,
  abortEarly = false,
): z.output<Schema> {
  const options = { reportInput: true, abortEarly };
  const result = schema.safeParse(given, options);
  if (result.success) return result.data;
  // A misspelt name is also a missing one, and the misspelling is the better explanation.
  const { issues } = result.error;
  throw badOption(
    describeIssue(place, schema, issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!),
  );
}

/** In a body with more values than this, the check stops at the first mistake, because each one that it notes takes memory. */
const MAX_FULLY_CHECKED_VALUES = 10_000;

/** Returns the request's body as the schema parses it, and its text. A request without a body has the body `{}`. */
export async function readBody<Schema extends z.ZodType>(
  exchange: Exchange,
  schema: Schema,
): Promise<{ body: z.output<Schema>; bodyText: string }> {
  const text = await readJsonText(exchange);
  const valueCount = checkJsonLimits(text);
  const body = checkInput('body', schema, parseJson(text), valueCount > MAX_FULLY_CHECKED_VALUES);
  return { body, bodyText: text };
}

/** Reads a checked body again, because `JSON.parse` has rounded its long numbers. */
export async function exactBody<Body>(bodyText: string): Promise<Body> {
  const [{ parseTypedValue }, { JsonSyntaxError }] = await Promise.all([
    import('../../schemas/json/values.ts'),
    import('../../schemas/json/parse.ts'),
  ]);
  try {
    return parseTypedValue(bodyText) as Body;
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    throw new HttpError(400, 'OTTLA_BAD_JSON', `The body cannot be read: ${error.message}.`);
  }
}

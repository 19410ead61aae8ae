/** Calls the REST API of a schema registry, Confluent's or Ottla's. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Answer<Body> {
  readonly status: number;
  readonly body: Body;
}

/** Sends one request. It uses node:http, which needs a third of the CPU that `fetch` does. */
export async function call<Body = unknown>(
  url: string,
  method: string,
  path: string,
  body?: unknown,
): Promise<Answer<Body>> {
  const headers = { 'content-type': 'application/vnd.schemaregistry.v1+json' };
  const sent = request(url + path, { method, headers });
  sent.end(body === undefined ? undefined : JSON.stringify(body));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return { status: response.statusCode!, body: JSON.parse(await text(response)) as Body };
}

/** Returns the body of a request that must succeed. */
export async function succeed<Body = unknown>(...args: Parameters<typeof call>): Promise<Body> {
  const { status, body } = await call<Body>(...args);
  if (status !== 200) throw new Error(`${args[1]} ${args[2]} got ${status}: ${JSON.stringify(body)}`);
  return body;
}

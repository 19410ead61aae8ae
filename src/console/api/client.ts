/** Calls the broker's HTTP API. A route is named as in the OpenAPI file, which gives the types of its input and output. */
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { storedToken } from './token.ts';
import type { Routes } from './types.ts';

export type Route = keyof Routes;
/** The parameters of the path and of the query, and the `body`. */
export type Input<R extends Route> = Routes[R]['input'];
export type Output<R extends Route> = Routes[R]['output'];

export class ApiError extends Error {
  /** The HTTP status, or 0 if no answer came. */
  readonly status: number;
  /** The API's code, such as OTTLA_UNKNOWN_TOPIC, or the registry's, such as 40401. */
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** A broker that is still starting answers 503. */
  get isUnreachable(): boolean {
    return this.status === 0 || this.code === 'OTTLA_STARTING';
  }
}

const unreachable = (): ApiError =>
  new ApiError(0, 'UNREACHABLE', 'The broker does not answer; check that it is still running.');

const lost =
  (signal: AbortSignal | undefined) =>
  (error: unknown): never => {
    throw signal?.aborted ? error : unreachable();
  };

const readJson = <T>(response: Response, signal: AbortSignal | undefined): Promise<T> =>
  response.json().catch(lost(signal)) as Promise<T>;

/** Sends a request to the API or the registry, and rejects with an ApiError unless it succeeds. A string is sent as it is. */
export async function request(
  method: string,
  url: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const token = storedToken();
  const response = await fetch(url, {
    method,
    signal,
    // With credentials, the registry's 401 would open the browser's own login dialog.
    credentials: 'omit',
    headers: {
      'content-type': 'application/json',
      ...(token !== null && { authorization: `Bearer ${token}` }),
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  }).catch(lost(signal));
  if (response.ok) return response;
  // An error that is not JSON comes from a proxy in front of the broker.
  const problem = await readJson<{ code?: string; error_code?: number; message: string }>(response, signal);
  throw new ApiError(response.status, String(problem.code ?? problem.error_code), problem.message);
}

/** Like `call`, but returns the response unread, as a download needs it. */
export function send<R extends Route>(route: R, input: Input<R>, signal?: AbortSignal): Promise<Response> {
  const [method, template] = route.split(' ') as [string, string];
  const { body, ...parameters } = input as Record<string, unknown>;
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(parameters[name])),
  );
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters))
    if (value !== undefined && !template.includes(`{${name}}`))
      for (const each of [value].flat() as string[]) query.append(name, each);
  return request(method, query.size > 0 ? `${path}?${query.toString()}` : path, body, signal);
}

export async function call<R extends Route>(
  route: R,
  input: Input<R>,
  signal?: AbortSignal,
): Promise<Output<R>> {
  return readJson(await send(route, input, signal), signal);
}

/**
 * Yields the events of a stream until it ends or the signal aborts. A browser opens only six connections to one server,
 * for all its tabs together, so close a stream while its tab is hidden.
 */
export async function* stream<R extends Route>(
  route: R,
  input: Input<R>,
  signal: AbortSignal,
): AsyncGenerator<Output<R>> {
  let reader: ReadableStreamDefaultReader<{ data: string }> | undefined;
  try {
    const { body } = await send(route, input, signal);
    reader = body!
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    for (let next; !(next = await reader.read()).done && !signal.aborted;)
      yield JSON.parse(next.value.data) as Output<R>;
  } catch (error) {
    if (!signal.aborted) throw error instanceof ApiError ? error : unreachable();
  } finally {
    reader?.cancel().catch(() => {});
  }
}

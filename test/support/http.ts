import { onTestFinished } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';

/** Parses a response of server-sent events into `{ event, id, data }`. */
async function* parseEvents(response) {
  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (text + chunk).split('\n\n');
    text = blocks.pop();
    for (const block of blocks) {
      const field = (name) =>
        block
          .split('\n')
          .find((line) => line.startsWith(`${name}: `))
          ?.slice(name.length + 2);
      if (field('data')) yield { event: field('event'), id: field('id'), data: JSON.parse(field('data')) };
    }
  }
}

/**
 * A client of the HTTP API at `link`, which may hold a token. `get`, `post` and the others return the response's JSON,
 * and reject with the API's `code` and `message` and the `status`. `call` returns `{ status, headers, body }` for any status.
 */
export function apiClient(link) {
  const token = new URL(link).searchParams.get('token');
  const authorization = token ? { authorization: `Bearer ${token}` } : {};

  async function call(method, path, json) {
    const headers =
      json === undefined ? authorization : { ...authorization, 'content-type': 'application/json' };
    const response = await fetch(new URL(path, link), { method, headers, body: JSON.stringify(json) });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  const succeeding = (method) => async (path, json) => {
    const { status, body } = await call(method, path, json);
    if (status === 200) return body;
    throw Object.assign(new Error(body.message), { code: body.code, status });
  };

  /** Opens an event stream, which closes when the test ends. `next()` returns the next event. */
  async function events(path, headers = {}) {
    const closing = new AbortController();
    const close = () => closing.abort();
    onTestFinished(close);
    const options = { headers: { ...authorization, ...headers }, signal: closing.signal };
    const response = await fetch(new URL(path, link), options);
    if (!response.ok) throw new Error((await response.json()).message);
    const all = parseEvents(response);
    return { next: async () => (await all.next()).value, close };
  }

  const [get, post, put, patch, remove] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].map(succeeding);
  return { call, get, post, put, patch, delete: remove, events };
}

/** Starts a broker with HTTP until the test ends, or a cluster if the options have a `size`. */
export async function brokerWithApi(options = {}) {
  const broker = await (options.size ? startCluster : startBroker)({ http: true, ...options });
  onTestFinished(() => broker.close());
  return { broker, api: apiClient(broker.url) };
}

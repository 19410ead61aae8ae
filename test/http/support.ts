import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

/**
 * Sends one request with exactly these headers, which `fetch` would not allow for Host and Sec-Fetch-Site. The result has
 * the members of a JSON body, or else its `text`.
 */
export async function send(url, path, { body, ...options } = {}) {
  const [response] = await once(
    request(new URL(url).origin, { path, agent: false, ...options }).end(body),
    'response',
  );
  const text = Buffer.concat(await response.toArray()).toString();
  const isJson = response.headers['content-type']?.includes('json');
  return {
    status: response.statusCode,
    headers: response.headers,
    ...(text && (isJson ? JSON.parse(text) : { text })),
  };
}

/** Opens a socket to the server, and writes the text to it. The socket reads nothing until `readAll` is called. */
export async function dial(url, text) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  async function readAll() {
    let all = '';
    socket.on('data', (chunk) => (all += chunk));
    if (!socket.closed) await new Promise((resolve) => socket.on('close', resolve));
    return all;
  }
  return { socket, readAll };
}

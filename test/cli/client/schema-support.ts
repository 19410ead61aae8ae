import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { temporaryDirectory } from '../support.ts';

export const avroRecord = (name, fields) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

export const ORDER = avroRecord('Order', { id: 'long', item: 'string' });

export const EVENTS = `syntax = "proto3";
package shop;
message Paid { int64 id = 1; }
message Refund { string reason = 1; }
`;

/** The id is one more than a double can hold. */
export const KETTLE = '{"id":9007199254740993,"item":"kettle"}';

/** `KETTLE` by `ORDER`, as the Avro specification encodes it. */
export const KETTLE_HEX = `8280808080808020` + `0c${Buffer.from('kettle').toString('hex')}`;

/** Saves the files in a new directory, and returns a function that gives their paths. An object is saved as JSON. */
export function saveFiles(files) {
  const directory = temporaryDirectory();
  for (const [name, content] of Object.entries(files)) {
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    writeFileSync(path.join(directory, name), isText ? content : JSON.stringify(content, null, 2));
  }
  return (name) => path.join(directory, name);
}

export function setVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Serves HTTP on loopback, and returns the URL and the requests that have come. */
export async function mockServer(answer, port = 0) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    answer(request, response);
  }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

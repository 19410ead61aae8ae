import { onTestFinished } from 'vitest';
import { call } from '../../compat/registry/http.ts';
import { startBroker, startCluster } from '../../src/index.ts';

/** Each number gives another schema, and any two of them read each other. */
export const schemaOf = (number) =>
  JSON.stringify({ type: 'record', name: 'R', fields: [{ name: `f${number}`, type: 'int', default: 0 }] });

/** A record of `_schemas`, as Confluent's registry writes it. */
export const schemaRecord = (subject, version, id, more = {}) => ({
  key: JSON.stringify({ keytype: 'SCHEMA', subject, version, magic: 1 }),
  value: more && JSON.stringify({ subject, version, id, schema: schemaOf(id), deleted: false, ...more }),
});

/** Each method resolves to the response's body, which for a refusal is `{ error_code, message }`. */
export function registryClient(url) {
  const send = (method) => async (path, body) => (await call(url, method, path, body)).body;
  const [get, post, put, remove] = ['GET', 'POST', 'PUT', 'DELETE'].map(send);
  const register = (subject, number) => post(`/subjects/${subject}/versions`, { schema: schemaOf(number) });
  return { get, post, put, delete: remove, register };
}

/** Starts a broker until the test ends, or a cluster if the options have a `size`. */
export async function brokerWithRegistry(options = {}) {
  const broker = await (options.size ? startCluster : startBroker)({ http: true, ...options });
  onTestFinished(() => broker.close());
  return { broker, registry: registryClient(broker.registryUrl) };
}

import { expect, test } from 'vitest';
import { parseRegistryUrl, RemoteRegistry } from '../../src/registry/remote.ts';
import { mockServer } from '../cli/client/schema-support.ts';

async function registryThat(answer, timeoutMs?) {
  const { url, requests } = await mockServer(answer);
  const advice = { address: 'check the URL', login: 'log in' };
  return { registry: new RemoteRegistry({ base: url, advice, timeoutMs }), requests };
}

test.each([
  ['registry:8081', 'http://registry:8081', undefined],
  [' https://a:b%2F%25@host/registry/?token=x ', 'https://host/registry', 'a:b/%'],
  ['https://a:100%@host', 'https://host', 'a:100%'],
  ['http://one:8081, http://two:8081', 'http://one:8081', undefined],
])('the URL %s is split into an address and a login', (text, base, login) => {
  expect(parseRegistryUrl('--registry', text)).toEqual({ base, login });
});

test.each([
  ['a web page', 200, '<html>', /its answer is not JSON; check the URL/],
  ['a wrong path', 404, '{"error_code":404,"message":"Not Found"}', /its status is 404/],
  ['a redirect', 302, '', /it redirects/],
  ['other JSON', 200, '{"schema":7}', /no schema of a known type/],
  ['a refusal', 403, '{"error_code":40301,"message":"No."}', /answers 40301: No\./],
  ['a long answer', 200, Buffer.alloc(33 * 2 ** 20), /over 32 MiB/],
])('%s is an error, and not a missing schema', async (_, status, body, message) => {
  const { registry, requests } = await registryThat((_, response) =>
    response.writeHead(status, { location: '/elsewhere' }).end(body),
  );
  await expect(registry.byId(1)).rejects.toThrow(message);
  expect(requests).toHaveLength(1);
});

test('an answer that stalls is given up', async () => {
  const { registry } = await registryThat((_, response) => response.write('['), 20);
  await expect(registry.subjects()).rejects.toThrow('did not answer within 20 ms');
});

test('a registry that answers a registration with only the id is asked for the version', async () => {
  const stored = { subject: 's', version: 3, id: 7, schema: '"int"' };
  const { registry } = await registryThat(({ url }, response) =>
    response.end(JSON.stringify(url.endsWith('/versions') ? { id: 7 } : stored)),
  );
  const registered = await registry.register('s', { type: 'AVRO', text: '"int"', references: [] });
  expect(registered).toMatchObject({ version: 3, id: 7, type: 'AVRO', guid: '' });
});

import { afterAll, expect, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { dial, send } from './support.ts';

const broker = await startBroker({ http: true, topics: { orders: 1 } });
afterAll(() => broker.close());

const PRODUCE = '/api/topics/orders/records';
const post = (body, headers) => ({
  method: 'POST',
  body,
  headers: { 'content-type': 'application/json', ...headers },
});

test.each([
  ['/api/brokr', {}, 404, 'There is no route "/api/brokr"; did you mean /api/broker?'],
  ['/broker', {}, 404, 'did you mean /api/broker?'],
  ['//host/%zz%00', {}, 404, '/api/openapi.json lists the routes'],
  ['*', { method: 'OPTIONS' }, 400, 'must name a path'],
  ['/api/broker', { method: 'DELETE' }, 405, '"/api/broker" does not take DELETE; use GET.'],
  ['/api/broker/', { method: 'TRACE' }, 405, 'does not take TRACE'],
  ['/api/groups/billing', {}, 404, 'did you mean /api/groups/describe?group=NAME?'],
  ['/api/activity?errorsOnly=True&limit=x', {}, 400, '"limit" is wrong: expected number, received "x".'],
  ['/api/broker?__proto__=1', {}, 400, 'The query has no parameter "__proto__"'],
  [`/api/broker?${'x'.repeat(140_000)}`, {}, 431, 'too long'],
  [PRODUCE, post('{}', { 'content-type': 'text/csv' }), 415, 'The Content-Type is "text/csv"; send JSON'],
  [PRODUCE, post('{}', { 'content-encoding': 'gzip' }), 415, 'send it uncompressed'],
  [PRODUCE, post('{"password": hunter2}'), 400, /^The body is not valid JSON: (?!.*hunter2)/],
  [PRODUCE, post(Buffer.from('"é"', 'latin1')), 400, 'not UTF-8'],
  [PRODUCE, post(''), 400, `The body's field "records" is missing`],
  [PRODUCE, post('{"recrods": []}'), 400, 'The body has no field "recrods"; did you mean records?'],
  [
    PRODUCE,
    post('{"records": [{"value": "a", "partition": "1"}]}'),
    400,
    `"records[0].partition" is wrong: expected number`,
  ],
  [PRODUCE, post('['.repeat(300)), 413, 'nested more than 200 levels'],
  [PRODUCE, post(`[${'1,'.repeat(2_000_000)}1]`), 413, 'more than 2000000 values'],
  [PRODUCE, post(`{"records": [${'1,'.repeat(20_000)}1]}`), 400, '"records[0]" is wrong'],
  [PRODUCE, post('null'), 400, 'The body is wrong: expected object'],
  [PRODUCE, post('{}', { 'content-length': 2 ** 27 }), 413, 'larger than the limit of 67108864 bytes'],
])('bad request %# gets a JSON error that names the cause', async (path, options, status, cause) => {
  const answer = await send(broker.url, path, options);
  expect(answer.message).toMatch(cause);
  expect(answer).toMatchObject({ status, code: expect.stringMatching(/^OTTLA_/) });
  expect(answer.headers['content-type']).toBe('application/json');
});

test('a Kafka client at the HTTP port is disconnected at once', async () => {
  const { readAll } = await dial(broker.url, Buffer.from([0, 0, 0, 10, 0, 18, 0, 0, 0, 0, 0, 1, 255, 255]));
  expect(await readAll()).toMatch(/^HTTP\/1.1 400 [^]*Kafka port/);
});

test('a byte order mark, a charset, a final slash and HEAD are accepted', async () => {
  const options = post('\ufeff{"records": [{"value": "é"}]}', {
    'content-type': 'Application/JSON; charset=utf-8',
  });
  expect((await send(broker.url, `${PRODUCE}/`, options)).status).toBe(200);
  expect(await broker.records('orders')).toMatchObject([{ value: 'é' }]);
  for (const path of ['/api/broker', '/api/events'])
    expect((await send(broker.url, path, { method: 'HEAD' })).status).toBe(200);
});

test('brackets inside strings do not count as nesting', async () => {
  const records = [{ key: '\\', value: `"${'['.repeat(300)}` }];
  expect((await send(broker.url, '/api/topics/text/records', post(JSON.stringify({ records })))).status).toBe(
    200,
  );
});

test.each([
  ['yes', 'The http option is a string; pass true, or an object'],
  [{ prot: 1 }, 'did you mean port?'],
  [{ port: 70_000 }, 'The http.port option is 70000'],
  [{ host: 'localhost:80' }, 'without a port'],
  [{ allowHosts: 'a.test' }, 'pass an array of host names'],
  [{ port: Number(new URL(broker.url).port) }, /The HTTP port \d+ is in use .* another http.port/],
])('the http option %j is refused', async (http, cause) => {
  await expect(startBroker({ http })).rejects.toThrow(cause);
});

import { expect, test, vi, onTestFinished } from 'vitest';
import { avroRecord, EVENTS, mockServer, ORDER, saveFiles, setVariable } from './schema-support.ts';
import { failureOf, run, serve } from './support.ts';

const files = () =>
  saveFiles({
    'order.avsc': ORDER,
    'longer.avsc': avroRecord('Order', { id: 'long', item: 'string', note: 'string' }),
    'shorter.avsc': avroRecord('Order', { id: 'long' }),
    'broken.avsc': '{\n"type": "record",\n"name" "Order" }',
    'empty.avsc': '\n',
    'latin1.proto': Buffer.from('syntax = "proto3";\n// Zoë', 'latin1'),
    'avro.json': avroRecord('Cart', { order: 'Order' }),
    'request.json': { schema: JSON.stringify(ORDER) },
    'user.json': { type: 'object' },
    'events.proto': EVENTS,
  });

test('schemas are registered from files, listed, shown and deleted', async () => {
  const { out, json, lines, fails } = await serve({ http: true });
  const file = files();
  const register = (subject, name, ...flags) => out(['schemas', 'register', subject, file(name), ...flags]);
  expect(await json('schemas')).toEqual([]);
  expect(await register('orders-value', 'order.avsc')).toBe(
    'Registered version 1 of orders-value, with the id 1.\n',
  );
  expect(await register('orders-value', 'order.avsc')).toContain('has this schema already, as version 1');
  expect(JSON.parse(await register('orders-value', 'shorter.avsc', '--json'))).toEqual({
    subject: 'orders-value',
    version: 2,
    id: 2,
    type: 'AVRO',
    created: true,
  });
  await register('a/b c', 'avro.json', '--reference', 'Order=orders-value@1');
  await register('users', 'user.json');
  await out('schemas register events -', EVENTS);
  expect(await lines('schemas')).toEqual([
    'SUBJECT       VERSION  ID  TYPE',
    'a/b c               1   3  AVRO',
    'events              1   5  PROTOBUF',
    'orders-value        2   2  AVRO',
    'users               1   4  JSON',
  ]);

  expect(await out('schemas show orders-value --version 1')).toBe(`${JSON.stringify(ORDER)}\n`);
  expect(await out('schemas show events')).toContain('\nmessage Refund {\n');
  expect(await json('schemas show --id 3')).toMatchObject([
    { id: 3, references: [{ name: 'Order', subject: 'orders-value', version: 1 }] },
  ]);
  expect(await fails('schemas show orders')).toContain('did you mean "orders-value"');
  expect(await fails('schemas show --id 9')).toContain('no schema with the id 9');

  expect(await out('schemas delete orders-value --version latest --permanent')).toBe(
    'Deleted version 2 of orders-value permanently.\n',
  );
  expect(await fails('schemas delete orders-value')).toMatch(/Cannot delete from "orders-value": .*refer/);
  expect(await out('schemas delete users')).toBe('Deleted subject users with 1 version.\n');
  expect(await out('schemas show --id 4')).toBe('{"type":"object"}\n');
  await out('schemas delete users --permanent');
  expect(await fails('schemas show --id 4')).toContain('no schema');
  expect(await fails('schemas delete ..')).toContain('A subject cannot be ".."');
});

test('a file that the subject would refuse is named with the cause, and stores nothing', async () => {
  const { out, json, start, fails } = await serve({
    http: true,
    seed: { schemas: { o: { schema: ORDER } } },
  });
  const file = files();
  expect(await out(['schemas', 'check', 'o', file('shorter.avsc')])).toBe(
    'The schema is compatible with o.\n',
  );
  expect(await out(['schemas', 'check', 'p', file('longer.avsc')])).toContain('has no versions yet');
  expect(await start(['schemas', 'check', 'o', file('longer.avsc')]).ended).toEqual({
    code: 1,
    stdout: expect.stringMatching(/^The field "note" [^{]*\nThe old schema is version 1\.\n.* BACKWARD\.\n$/),
    stderr: expect.stringContaining('would refuse'),
  });
  for (const [name, message] of [
    ['longer.avsc', /longer.avsc" under "o": .*incompatible.*\. The field "note"/],
    ['request.json', /request.json": it is a request or an answer of the REST API/],
    ['broken.avsc', /broken.avsc" under "o": .*line 3/],
    ['empty.avsc', /is empty/],
    ['latin1.proto', /number 2, that is not UTF-8/],
    ['absent.avsc', /no such file/],
  ])
    expect(await fails(['schemas', 'register', 'o', file(name)])).toMatch(message);
  expect(await fails(['schemas', 'check', 'p', file('broken.avsc')])).toMatch(/broken.avsc/);
  expect(await json('schemas')).toEqual([{ subject: 'o', version: 1, id: 1, type: 'AVRO' }]);
});

test("a change finds the registry's own port, and logs in as the broker's user", async () => {
  const seed = { schemas: { a: { schema: ORDER } } };
  const secured = await serve({ registryPort: 0, users: { ann: 'secret' }, seed });
  expect(await secured.out('schemas delete a --user ann:secret')).toContain('Deleted subject a');
  const portless = await serve({ seed });
  expect(await portless.json('schemas')).toHaveLength(1);
  expect(await portless.fails('schemas delete a')).toContain('start it with --registry-port');
});

test('a change sends neither itself nor a password to another server on the port that the broker names', async () => {
  const { broker, fails } = await serve({ http: true, users: { ann: 'secret' } });
  const other = await mockServer((_, response) => response.end('{}'));
  // This is how a container's port looks from outside, if the machine uses that number for something else.
  const realFetch = fetch;
  const origin = new URL(broker.url).origin;
  const spy = vi
    .spyOn(globalThis, 'fetch')
    .mockImplementation((url, init) => realFetch(url.replace(origin, other.url), init));
  onTestFinished(() => spy.mockRestore());
  expect(await fails('schemas delete a --user ann:secret')).toContain('another server answers there');
  expect(other.requests.map(({ method, headers }) => [method, headers.authorization])).toEqual([
    ['GET', undefined],
  ]);
});

test("a registry's URL needs no broker, and its text stays text in a terminal", async () => {
  const subject = 'a\x1b[2Jb';
  const { url } = await mockServer((request, response) => {
    const version = { subject, version: 1, id: 1, schemaType: 'PROTOBUF', schema: `// ${subject}\n` };
    if (request.method === 'GET')
      return response.end(JSON.stringify(request.url === '/subjects' ? [subject] : version));
    response.writeHead(422).end(JSON.stringify({ error_code: 42205, message: `${subject}\nnext` }));
  });
  for (const words of [[], ['show', subject], ['delete', subject]]) {
    const { stdout, stderr } = await run(['schemas', ...words, '--registry', url], { isTTY: true }).ended;
    expect(stdout + stderr).toContain('a\\u001b[2Jb');
    expect(stdout + stderr).not.toContain('\x1b');
  }
});

test('the login from the variable goes to another machine only by https', async () => {
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async () => new Response('[]'));
  onTestFinished(() => spy.mockRestore());
  setVariable('OTTLA_REGISTRY_LOGIN', 'ann:secret');
  const list = (...flags) => run(['schemas', '--registry', ...flags]);
  expect(await failureOf(list('http://registry.invalid'))).toContain('Not sending OTTLA_REGISTRY_LOGIN');
  expect(spy).not.toHaveBeenCalled();
  expect((await list('https://registry.invalid').ended).code).toBe(0);
  expect((await list('http://registry.invalid', '--allow-cleartext').ended).code).toBe(0);
});

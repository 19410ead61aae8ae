/** Tests the command on bad flags and on brokers that misbehave, through `npm run compat -- --broker`. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { type Broker, freePorts, LOOPBACK } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { listGroups, listTopics } from '../harness/cleanup.ts';
import { runCommand } from '../harness/command.ts';
import { until } from '../harness/wait.ts';
import { launchOttla } from '../ottla/launch.ts';
import { OwnNames } from './own-names.ts';
import type { Score } from './score.ts';

const RUN = ['--import', 'tsx', fileURLToPath(new URL('../run.ts', import.meta.url))];
const ONE_FETCH = ['--only', '^fetch: an offset inside a batch'];

let ottla: Broker;
beforeAll(async () => {
  ottla = await launchOttla({ strict: true });
});
afterAll(() => ottla?.dispose());

function aimAt(port: number, ...args: string[]) {
  return runCommand(process.execPath, [...RUN, '--broker', `${LOOPBACK}:${port}`, ...args]);
}

function ownNames(): Promise<string[]> {
  return withContext(ottla.address, async (t) =>
    [...(await listTopics(t, t.target.apis)), ...(await listGroups(t, t.target.apis))].filter((name) =>
      name.startsWith('ottla-compat-'),
    ),
  );
}

interface Faults {
  /** Gets each Fetch request's connection, in place of the broker. */
  onFetch?: (client: Socket, stop: () => void) => void;
  editResponse?: (bytes: Buffer) => Buffer;
}

/** Starts a proxy to Ottla, and returns its port. The requests and responses here are small, so each is one chunk. */
async function faulty({ onFetch, editResponse = (bytes) => bytes }: Faults): Promise<number> {
  const sockets: Socket[] = [];
  const stop = () => [server.close(), ...sockets.map((socket) => socket.destroy())];
  const server = createServer((client) => {
    const broker = connect(ottla.address);
    sockets.push(client, broker);
    for (const socket of [client, broker])
      socket.on('error', () => {}).on('close', () => [client.end(), broker.end()]);
    broker.on('data', (bytes) => client.write(editResponse(bytes)));
    client.on('data', (bytes) =>
      onFetch && bytes.readInt16BE(4) === Fetch.key ? onFetch(client, stop) : broker.write(bytes),
    );
  }).listen(0, LOOPBACK);
  onTestFinished(() => void stop());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

test('a broker with no difference passes, against the recording and against a running judge', async () => {
  for (const judge of [[], ['--judge', `${LOOPBACK}:${ottla.address.port}`]]) {
    const { exitCode, stdout } = await aimAt(ottla.address.port, ...ONE_FETCH, ...judge);
    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringContaining('1 scenario: 1 same, 0 with differences'),
    ]);
  }
});

test.each([
  [['--on', 'kafka'], 'Leave out --on or --broker'],
  [['clients'], 'too many arguments'],
  [['--json', '--show'], 'cannot be used with'],
  [['--only', 'fetch', '--only', 'no such name'], 'No scenario\'s name matches "no such name"'],
  [['--only', '('], 'write a regular expression'],
  [['--timeout', '0'], 'use a whole number'],
  [['--allow-cleartext'], 'is for a login'],
  [[], 'nothing listens there'],
])('%j is refused with exit code 2', async (args, message) => {
  const [unused] = await freePorts(1);
  const { exitCode, stderr } = await aimAt(unused, ...args);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test.each<[string, Faults['onFetch'], RegExp]>([
  ['never answers', () => {}, /^unanswered$/],
  ['closes the connection', (client) => client.destroy(), /^closed$/],
  ['answers with a size of gigabytes', (client) => client.write('HTTP/1.1 400 Bad Request\r\n'), /^closed$/],
  [
    'answers with garbage',
    (client) => client.write(Buffer.from('00000006ffffffffffff', 'hex')),
    /^malformed: /,
  ],
])('a broker that %s at Fetch differs there, and is cleaned up', async (_, onFetch, got) => {
  const before = await ownNames();
  const { exitCode, stdout } = await aimAt(
    await faulty({ onFetch }),
    ...ONE_FETCH,
    '--timeout',
    '6',
    '--json',
  );
  const { apis }: Score = JSON.parse(stdout);
  expect(apis.map(({ api, smallestDifference }) => [api, smallestDifference?.got])).toEqual([
    ['Produce', undefined],
    ['Fetch', expect.stringMatching(got)],
  ]);
  expect([exitCode, await ownNames()]).toEqual([1, before]);
});

test('a broker that dies is not blamed for differences, and the report says what may remain', async () => {
  const { exitCode, stdout } = await aimAt(await faulty({ onFetch: (_, stop) => stop() }), ...ONE_FETCH);
  expect(stdout).toMatch(
    /under way when the broker stopped[^]*may remain[^]*0 with differences, 0 not advertised, 1 could not/,
  );
  expect(exitCode).toBe(2);
});

test("a broker's text stays text in the terminal, in JSON and in XML", async () => {
  const hostile = Buffer.from('\x1b\u009b<&"\0\x07');
  const editResponse = (bytes: Buffer) =>
    Buffer.from(bytes.toString('latin1').replaceAll('producer', hostile.toString('latin1')), 'latin1');
  const port = await faulty({ editResponse });
  const folder = mkdtempSync(join(tmpdir(), 'ottla-junit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const args = ['--only', "a broker's defaults", '--junit', join(folder, 'report.xml')];

  const [text, json] = [
    await aimAt(port, ...args, '--verbose', '--show'),
    await aimAt(port, ...args, '--json'),
  ];

  const xml = readFileSync(join(folder, 'report.xml'), 'utf8');
  for (const output of [text.stdout, json.stdout, xml])
    expect(output.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(json.stdout).apis[0].smallestDifference.got).toBe(hostile.toString());
  expect(xml).toContain('\\u001b\\u009b&#60;&#38;\\&#34;\\u0000');
});

test('Ctrl-C ends the run, after it has removed its topics and groups', async () => {
  const before = await ownNames();
  const child = spawn(process.execPath, [
    ...RUN,
    '--broker',
    `${LOOPBACK}:${ottla.address.port}`,
    '--only',
    '^group/',
  ]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await until('some topics and groups', ownNames, (names) => names.length > before.length + 10);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([130, null]);
  expect(await ownNames()).toEqual(before);
});

test('an illegal name is not sent to a broker that has a topic of that name', async () => {
  const names = new OwnNames();
  const lax = {
    target: { apis: [{ apiKey: 3, minVersion: 0, maxVersion: 12 }] },
    call: async () => ({ topics: [{ name: 'a b' }] }),
  };
  await names.noteExisting(lax as any);
  const guard = names.guardFor(names.prefix);
  guard('DeleteTopics', { topicNames: ['..'] });
  expect(() => guard('DeleteTopics', { topicNames: ['a b'] })).toThrow('the broker has such a topic');
});

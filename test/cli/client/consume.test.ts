import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { ottla, ROOT, temporaryDirectory } from '../support.ts';
import { jsonLines, serve } from './support.ts';

const NOON = Date.UTC(2020, 2, 1, 12);

test('it starts at an offset or a time, and keeps to a partition and a count', async () => {
  const { out, lines, fails } = await serve({ topics: { orders: 2 } });
  const record = (value, partition, timestamp) => ({ value, partition, timestamp });
  const records = [record('a', 0, NOON), record('x', 1, NOON), record('b', 0, NOON + 1000), record('c', 0)];
  await out('produce orders --json', jsonLines(records));
  const expected = {
    '--from earliest': 'abcx',
    '--from latest': '',
    '--from 1': 'bc',
    '--from 3': '',
    '--from -2': 'bcx',
    '--from 1h': 'c',
    '--from 2020-03-01T13:00:01+01:00': 'bc',
    '--from 1950-01-01': 'abcx',
    [`--from @${NOON + 1}`]: 'bc',
    '--from 2999-01-01': '',
    '-p 1': 'x',
    '--to 2': 'abx',
    '--from 1 --to -1': 'b',
    '--to 99': 'abcx',
    '--to earliest': '',
    '--to 1h': 'abx',
    [`--from @${NOON} --to @${NOON + 1000}`]: 'ax',
    '--from 1 --max 1': 'b',
  };
  for (const [flags, values] of Object.entries(expected))
    expect([flags, (await lines(`consume orders ${flags}`)).join('')]).toEqual([flags, values]);
  expect(await fails('consume orders --from 4')).toMatch('past the end of orders, which is 3');
  expect(await fails('consume orders --from 1h --to 2h')).toMatch('--to lies before --from');
  expect(await fails('consume orders -p 2')).toMatch('no partition 2, only 0 to 1');
});

test('columns are added on request', async () => {
  const { out, lines } = await serve();
  const records = [{ key: 'k', value: 'v', headers: { a: '1', b: null } }, { value: null }];
  await out('produce t --json', jsonLines(records.map((each) => ({ ...each, timestamp: NOON }))));
  expect(await lines('consume t --keys')).toEqual(['k\tv', 'null\tnull']);
  expect(await lines('consume t --keys --headers --offsets -n 1')).toEqual([
    '0\t0\t2020-03-01T12:00:00.000Z\ta=1,b=null\tk\tv',
  ]);
});

test('a terminal gets escapes where a pipe gets the bytes', async () => {
  const { out, start } = await serve();
  const values = [Buffer.from('\x1b[2Jé\u009b'), Buffer.from([0x41, 0x9b, 0x07])];
  for (const value of values)
    await out(['produce', 't', '--file', '-', '-k', 'a\tb', '-H', '\x07=\r'], value);
  const piped = start('consume t');
  await piped.ended;
  expect(piped.bytes()).toEqual(Buffer.concat(values.flatMap((value) => [value, Buffer.from('\n')])));

  const shown = async (words) => (await start(words, { isTTY: true }).ended).stdout;
  const front = '\\u0007=\\u000d\ta\\u0009b\t';
  expect(await shown('consume t --headers --keys')).toBe(`${front}\\u001b[2Jé\\u009b\n${front}A\\x9b\\x07\n`);
  const json = await shown('consume t --json -n 1');
  expect(json).toMatch(/^\P{Cc}+\n$/u);
  expect(JSON.parse(json).value).toBe('\x1b[2Jé\u009b');
});

test('every codec is read, also from inside a batch', async () => {
  const { raw, lines } = await serve({ topics: { t: 1 } });
  const client = await raw();
  const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
  for (const compression of codecs) {
    const records = [1, 2].map((index) => ({ key: null, value: Buffer.from(compression + index) }));
    await client.produce('t', buildBatch(records, { timestamp: NOON, compression }));
  }
  expect(await lines('consume t --from 1')).toEqual(
    codecs.flatMap((codec) => [`${codec}1`, `${codec}2`]).slice(1),
  );
});

test('the message formats before Kafka 0.11 are read as ottla dump reads them', async () => {
  const dataDir = join(temporaryDirectory(), 'data');
  cpSync(join(ROOT, 'test/fixtures/kafka-2.8.2/data'), dataDir, { recursive: true });
  const { json, lines } = await serve({ from: dataDir });
  for (const topic of ['magic0', 'magic1']) {
    const dumped = (await ottla(['dump', '--json', join(dataDir, `${topic}-0`)]).ended).stdout
      .trim()
      .split('\n');
    const stored = dumped.map((line) => JSON.parse(line)).filter(({ type }) => type === 'record');
    expect(stored.length).toBeGreaterThan(1);
    expect(await json(`consume ${topic}`)).toMatchObject(
      stored.map(({ offset, key, value }) => ({ offset, key, value })),
    );
    expect(await lines(`consume ${topic} --from -1`)).toHaveLength(1);
  }
});

test('aborted records are left out, and an open transaction ends the read', async () => {
  const { out, lines, connected } = await serve({ topics: { t: 1 } });
  const producer = await connected('producer', { transactionalId: 'tx', retry: { initialRetryTime: 10 } });
  async function begin(value) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 't', messages: [{ value }] });
    return transaction;
  }
  const aborted = await begin('aborted');
  await out('produce t', 'between');
  await aborted.abort();
  await (await begin('committed')).commit();
  const open = await begin('open');
  await out('produce t', 'behind');
  expect(await lines('consume t')).toEqual(['between', 'committed']);
  await open.abort();
  expect(await lines('consume t --follow --max 3')).toEqual(['between', 'committed', 'behind']);
});

test('--follow prints what comes later, also in a new partition', async () => {
  const { out, start, connected } = await serve({ topics: { t: 2 } });
  await out('produce t', 'old');
  const following = start('consume t --follow --max 3');
  await following.printed('old');
  await out('produce t -p 1', 'new');
  await following.printed('new');
  await (await connected('admin')).createPartitions({ topicPartitions: [{ topic: 't', count: 3 }] });
  await out('produce t -p 2', 'added');
  expect(await following.ended).toEqual({ code: 0, stdout: 'old\nnew\nadded\n', stderr: '' });
});

test('a slow reader is given a chunk at a time, and all of a topic that takes several fetches', async () => {
  const { out, start } = await serve();
  const input = Array.from({ length: 3000 }, (_, index) => `${`${index}`.padEnd(1000)}\n`).join('');
  await out('produce t', input);
  let mostHeld = 0;
  function write(chunk, done) {
    mostHeld = Math.max(mostHeld, chunk.length);
    setImmediate(() => done());
  }
  expect((await start('consume t', { write }).ended).stdout === input).toBe(true);
  expect(mostHeld).toBeLessThan(40_000);
});

test('a closed pipe ends --follow quietly, and a full disk does not', async () => {
  const { out, start, address } = await serve();
  await out('produce t', 'x'.repeat(100).concat('\n').repeat(20_000));
  const { child, line, ended } = ottla(['consume', 't', '--follow', '-b', address]);
  await line('x');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });

  const write = (_chunk, done) => done(systemError('ENOSPC', 'write', 'stdout'));
  expect(await start('consume t', { write }).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching('Cannot write the output'),
  });
});

test('filters choose records from several topics, and --max counts the matches', async () => {
  const { out, lines, fails } = await serve();
  await out(
    'produce a --json',
    jsonLines([
      { key: 'k', value: 'One' },
      { key: 'k2', value: { id: 2 }, headers: { h: 'x' } },
    ]),
  );
  await out('produce b --json', jsonLines([{ key: 'k', value: 'three', headers: { h: 'y' } }]));
  const expected = {
    'a b --key k': ['a\tOne', 'b\tthree'],
    'b a b -H h': ['b\tthree', 'a\t{"id":2}'],
    'a b -H h=y --max 1': ['b\tthree'],
    'a b --from 2': [],
    'a --text one': [],
    'a --text one -i': ['One'],
    'a --field id=2': ['{"id":2}'],
    'b --hex --keys --headers': ['h=79\t6b\t7468726565'],
  };
  for (const [words, printed] of Object.entries(expected))
    expect([words, await lines(`consume ${words}`)]).toEqual([words, printed]);
  expect(await fails('consume a missing')).toMatch('No topic is named "missing"');
});

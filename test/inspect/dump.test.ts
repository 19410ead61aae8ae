import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { javaText } from '../../src/inspect/dump/java.ts';
import { javaDouble } from '../../src/schemas/floats.ts';
import { buildBatch, type NewRecord } from '../../src/protocol/records/builder.ts';
import { node, ottla, ROOT, temporaryDirectory } from '../cli/support.ts';

const FIXTURES = path.join(ROOT, 'test/fixtures/dump');
const FIRST = '00000000000000000000';
const LOG = `${FIRST}.log`;

const dump = (cwd: string, ...args: string[]) => ottla(['dump', ...args], { cwd }).ended;

/** Adjusts text for the platform, because the expected output of kafka-dump-log.sh was recorded on Linux. */
const portable = (text: string) =>
  text.replaceAll('\r\n', '\n').replace(/(?<=^Dumping .*)\\|(?<=^paid-0)\\/gm, '/');

const objects = (stdout: string) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as Record<string, unknown>);

function directoryWith(files: Record<string, Buffer | string>): string {
  const directory = temporaryDirectory();
  for (const [name, bytes] of Object.entries(files)) writeFileSync(path.join(directory, name), bytes);
  return directory;
}

function batch(baseOffset: number, record: Partial<NewRecord> = {}): Buffer {
  return buildBatch([{ key: null, value: Buffer.from(`value ${baseOffset}`), ...record }], {
    baseOffset,
    timestamp: 1000 + baseOffset,
  }).bytes;
}

const BATCH_BYTES = batch(0).length;
const threeBatches = () => Buffer.concat([batch(0), batch(1), batch(2)]);
const payloads = (stdout: string) =>
  [...stdout.matchAll(/payload: value (\d+)/g)].map((match) => Number(match[1]));

function filesIn(directory: string): string[] {
  return readdirSync(path.join(FIXTURES, directory))
    .filter((name) => /^\d/.test(name))
    .sort()
    .map((name) => `${directory}/${name}`);
}

test.each([
  ['paid.txt', filesIn('paid-0'), '--print-data-log', ['--print-data-log']],
  ['legacy.txt', [...filesIn('magic0-0'), ...filesIn('magic1-0')], '--print-data-log', ['--print-data-log']],
  ['offsets.txt', filesIn('__consumer_offsets-0'), '--offsets-decoder', []],
  ['transactions.txt', filesIn('__transaction_state-0'), '--transaction-log-decoder', []],
  ['voters.txt', filesIn('voters-0'), '--cluster-metadata-decoder', []],
])(
  "it prints what Kafka's tool printed into %s, with that tool's flags and by itself",
  async (name, files, flag, bare) => {
    const expected = { code: 0, stdout: readFileSync(path.join(FIXTURES, name), 'utf8'), stderr: '' };
    for (const args of [
      ['--files', files.join(','), flag],
      [...files, ...bare],
    ]) {
      const result = await dump(FIXTURES, ...args);
      expect({ ...result, stdout: portable(result.stdout) }).toEqual(expected);
    }
  },
);

test('--files picks no decoder', async () => {
  const { stdout } = await dump(FIXTURES, '--files', `__consumer_offsets-0/${LOG}`);
  expect(stdout).toContain('baseOffset: 0');
  expect(stdout).not.toContain('| offset');
});

test('a whole data directory is read and left as it was, padded indexes too', async () => {
  const directory = directoryWith({
    'meta.properties': '#\nversion=1\nnode.id=1\n',
    'replication-offset-checkpoint': '0\n1\npaid 0 9\n',
    '.lock': '',
  });
  cpSync(path.join(FIXTURES, 'paid-0'), path.join(directory, 'paid-0'), { recursive: true });
  cpSync(
    path.join(FIXTURES, '__transaction_state-0'),
    path.join(directory, `__transaction_state-0.${'a'.repeat(32)}-stray`),
    { recursive: true },
  );
  writeFileSync(path.join(directory, 'paid-0', `${LOG}.70.damaged`), batch(50));
  truncateSync(path.join(directory, 'paid-0', `${FIRST}.index`), 10_485_760);
  truncateSync(path.join(directory, 'paid-0', `${FIRST}.timeindex`), 10_485_756);
  mkdirSync(path.join(directory, 'lost+found'));
  const state = () =>
    readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => {
      const { size, mtimeMs } = statSync(path.join(directory, name));
      return [name, size, mtimeMs];
    });
  const before = state();

  const { code, stdout, stderr } = await dump(directory, '.', '--json');
  expect(stderr).toMatch(/^ottla: .*lost\+found: skipped.*\s*$/);
  expect(code).toBe(0);
  expect(state()).toEqual(before);
  const found = objects(stdout);
  expect(found.filter(({ type }) => type === 'index')).toEqual([]);
  for (const wanted of [
    { type: 'checkpoint', topic: 'paid', partition: 0, offset: 9 },
    { type: 'epoch', epoch: 0, startOffset: 0 },
    { type: 'text', text: '#\nversion=1\nnode.id=1\n' },
    { type: 'record', offset: 50, value: 'value 50' },
    { type: 'record', key: { type: '0', data: { transactionalId: 'checkout' } } },
    { type: 'control', offset: 3, control: 'ABORT', value: { coordinatorEpoch: 0 } },
    { type: 'txnindex', firstOffset: 2, lastOffset: 3 },
    { type: 'producer', currentTxnFirstOffset: 8 },
  ])
    expect(found).toContainEqual(expect.objectContaining(wanted));
});

test('--json keeps bytes that are not UTF-8, and integers beyond 2^53', async () => {
  const headers = [
    { key: 'a', value: Buffer.from('\ufeffé') },
    { key: 'a', value: null },
  ];
  const directory = directoryWith({
    [LOG]: batch(0, { value: Buffer.of(0xff, 0), timestamp: 2n ** 53n + 1n, headers }),
  });
  expect(objects((await dump(directory, LOG, '--json')).stdout)).toEqual([
    expect.objectContaining({ type: 'batch', position: 0, count: 1, isValid: true }),
    {
      type: 'record',
      file: LOG,
      offset: 0,
      timestamp: '9007199254740993',
      key: null,
      value: { base64: '/wA=' },
      headers: [
        { key: 'a', value: '\ufeffé' },
        { key: 'a', value: null },
      ],
    },
  ]);
  expect((await dump(FIXTURES, '__consumer_offsets-0', '--json')).stdout).toContain(
    '"offset":"9223372036854775807"',
  );
});

test('on a terminal, control bytes in records and names are spelled out; in a pipe they stay', async () => {
  const name = 'a\u202e.log';
  const cwd = directoryWith({
    [name]: batch(0, { value: Buffer.from('\x1b[2J\n') }),
    'tty.cjs': 'process.stdout.isTTY = true;',
  });
  const args = ['--require', './tty.cjs', path.join(ROOT, 'dist/cli.cjs'), 'dump', name, '--print-data-log'];
  expect((await node(args, { cwd }).ended).stdout).toMatch(
    /^Dumping a\\u202e\.log\r?\n.*\r?\n.*payload: \\u001b\[2J\\u000a\r?\n$/,
  );
  expect((await dump(cwd, name, '--print-data-log')).stdout).toContain('payload: \x1b[2J\n');
});

test('a closed pipe ends it quietly, before the damage further on', async () => {
  const value = Buffer.alloc(10_000, 'x');
  const batches = Array.from({ length: 1000 }, (_, offset) => batch(offset, { value }));
  const run = ottla(['dump', LOG, '--print-data-log'], {
    cwd: directoryWith({ [LOG]: Buffer.concat([...batches, Buffer.of(1)]) }),
  });
  await once(run.child.stdout, 'data');
  run.child.stdout.destroy();
  expect(await run.ended).toMatchObject({ code: 0, stderr: '' });
});

const changed = (change: (bytes: Buffer) => unknown) => {
  const bytes = threeBatches();
  change(bytes);
  return bytes;
};

test.each<[string, Buffer, number, RegExp, number[]]>([
  ['a cut batch', threeBatches().subarray(0, -3), 2, /declares \d+ bytes.*torn tail/, [0, 1]],
  ['a cut header', threeBatches().subarray(0, BATCH_BYTES + 20), 1, /last 20 bytes/, [0]],
  [
    'a flipped record',
    changed((bytes) => bytes.write('V', bytes.indexOf('value 1'))),
    1,
    /fails its CRC/,
    [0, 2],
  ],
  [
    'a length past the end',
    changed((bytes) => (bytes[BATCH_BYTES + 8] = 0x40)),
    1,
    /goes on at byte/,
    [0, 2],
  ],
  ['a negative length', changed((bytes) => (bytes[8] = 0x80)), 0, /goes on at byte/, [1, 2]],
  [
    'a length that swallows a batch',
    changed((bytes) => bytes.writeInt32BE(2 * BATCH_BYTES - 12, 8)),
    0,
    /length.*is wrong/,
    [1, 2],
  ],
  ['an unknown codec', changed((bytes) => (bytes[22] = 7)), 0, /codec has the id 7/, [1, 2]],
  [
    'a flipped offset',
    changed((bytes) => (bytes[BATCH_BYTES + 5] = 1)),
    2,
    /offset 2 follows 65537/,
    [0, 1, 2],
  ],
  ['a hole of zeros', Buffer.concat([batch(0), Buffer.alloc(300_000), batch(1)]), 1, /zeros/, [0, 1]],
  ['a foreign file', Buffer.from('INFO started\n'.repeat(50)), 0, /check that it is a Kafka log/, []],
])('%s is named with its position, and the rest is dumped', async (_, bytes, index, problem, offsets) => {
  const { code, stdout, stderr } = await dump(directoryWith({ [LOG]: bytes }), LOG, '--print-data-log');
  expect(stderr).toMatch(new RegExp(`^(ottla: ${LOG}, byte ${index * BATCH_BYTES}: .*\\r?\\n)+$`));
  expect(stderr).toMatch(problem);
  expect({ code, offsets: payloads(stdout) }).toEqual({ code: 1, offsets });
});

test('a batch too large to load on trust is checked in pieces', async () => {
  const bytes = batch(0, { value: Buffer.alloc(9_000_001, 'x') });
  const sound = await dump(directoryWith({ [LOG]: bytes }), LOG, '--deep-iteration');
  expect(sound.stdout).toMatch(/isvalid: true\s+\| offset: 0 .* valueSize: 9000001/);
  bytes[5_000_000] = 0;
  expect((await dump(directoryWith({ [LOG]: bytes }), LOG, '--deep-iteration')).stdout).toMatch(
    /isvalid: false\s*$/,
  );
});

test('old messages are found again after damage', async () => {
  const bytes = readFileSync(path.join(FIXTURES, 'magic1-0/00000000000000000100.log'));
  bytes[8] = 0x7f;
  const { stdout } = await dump(directoryWith({ [LOG]: bytes }), LOG, '--deep-iteration');
  expect(stdout.match(/^\| offset/gm)).toHaveLength(14);
});

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test.each<[string, Buffer | string, RegExp]>([
  [`${FIRST}.index`, hex('00000001 00000005'), /byte 0: .*no batch with last offset 1 at position 5/],
  [`${FIRST}.index`, hex('00000001 0000004b 0000'), /byte 8: the last entry has 2 of 8 bytes/],
  [
    `${FIRST}.index`,
    hex('00000001 0000004b 00000000 00000000 00000002 00000096'),
    /byte 8: more entries follow the zero padding/,
  ],
  [
    `${FIRST}.timeindex`,
    hex('00000000000003e9 00000001 00000000000003ff 00000002'),
    /byte 12: .*time 1023.*1002/,
  ],
  [`${FIRST}.txnindex`, Buffer.alloc(40), /byte 34: the last entry has 6 of 34 bytes/],
  [
    `${FIRST}.txnindex`,
    Buffer.alloc(68, 'x'),
    /byte 0: this is not a valid entry for an aborted transaction/,
  ],
  [`${FIRST}.snapshot`, hex('0001 00000000 00000000'), /byte 0: .*fails its CRC.*rebuilds it/],
  ['leader-epoch-checkpoint', '0\n2\n0 0\n1 x\n', /byte 8: this line is not a valid checkpoint row/],
  ['cleaner-offset-checkpoint', '0\n2\nt 0 5\n', /byte 2: the second line is not the count/],
  ['partition.metadata', 'version: 0\ntopic_id: AAAA', /byte 0: the file should hold/],
  ['meta.properties', 'node.id=1\n\0\0', /byte 10: /],
  ['quorum-state', '{"leaderId":', /byte 0: the file should hold JSON/],
  ['notes.txt', 'hello', /byte 0: no file of a data directory/],
])('a bad %s gets one line, and the next file is still dumped', async (name, bytes, message) => {
  const { code, stdout, stderr } = await dump(
    directoryWith({ [LOG]: threeBatches(), [name]: bytes }),
    name,
    LOG,
  );
  expect(stderr).toMatch(new RegExp(`^ottla: ${name}, .*\\r?\\n$`));
  expect(stderr).toMatch(message);
  expect({ code, batches: stdout.match(/^baseOffset/gm)?.length }).toEqual({ code: 1, batches: 3 });
});

test('whichever byte of a file is flipped, the dump ends with messages of its own', async () => {
  const directory = temporaryDirectory();
  for (const source of ['paid-0', 'magic0-0', 'magic1-0', 'voters-0'].flatMap(filesIn)) {
    const bytes = readFileSync(path.join(FIXTURES, source));
    for (const [at, byte] of bytes.entries()) {
      const name = `0.${source.split('-')[0]}-${at}${path.extname(source)}`;
      writeFileSync(
        path.join(directory, name),
        Buffer.from(bytes).fill(byte ^ (at % 2 ? 0x81 : 0x02), at, at + 1),
      );
    }
  }
  for (const flag of ['--json', '--offsets-decoder']) {
    const { code, stderr } = await dump(directory, '.', flag);
    expect(
      stderr
        .trimEnd()
        .split('\n')
        .filter((line) => !/^ottla: \.[/\\]0\./.test(line)),
    ).toEqual([]);
    expect(code).toBe(1);
  }
});

test.each<[string[], RegExp]>([
  [[], /Name a file or directory/],
  [['a\x1b.log', '--json'], /a\\u001b\.log: no such file/],
  [['x', '--max-bytes', '1k'], /number of bytes/],
  [['x', '--value-decoder-class', 'com.example.Avro'], /without a JVM.*LongDecoder/],
  [['x', '--remote-log-metadata-decoder'], /needs a JVM/],
  [['x', '--print-data'], /unknown option/],
])('%j is refused in one line', async (args, message) => {
  const { code, stdout, stderr } = await dump(FIXTURES, ...args);
  expect(stderr).toMatch(/^ottla: \P{Cc}+\r?\n$/u);
  expect(stderr).toMatch(message);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
});

test.each(['dump', 'verify'])('the help of %s has its own examples', async (command) => {
  const { stdout } = await ottla([command, '--help']).ended;
  expect(stdout).toMatch(new RegExp(`Examples:\\n  ottla ${command} `));
  expect(stdout).not.toContain('--memory');
});

test('doubles and bad UTF-8 are spelled as Java spells them', () => {
  expect([0, 1024, 0.001, 1e7, -2.5e-4].map(javaDouble)).toEqual([
    '0.0',
    '1024.0',
    '0.001',
    '1.0E7',
    '-2.5E-4',
  ]);
  expect(javaText(hex('61 eda080 62 edb0 63 ff'))).toBe('a\ufffdb\ufffdc\ufffd');
});

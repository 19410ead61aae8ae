/** `ottla dump` prints what Kafka's DumpLogSegments prints, on a directory that Kafka wrote. */
import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pipeLines, runCommand } from '../harness/command.ts';
import { writeEveryRecord } from './every-record.ts';
import { javaArgs, writeWithKafka } from './written.ts';

const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));
const FIXTURES = fileURLToPath(new URL('../../test/fixtures/dump', import.meta.url));
const FIRST = '00000000000000000000';

interface Case {
  /** This is matched against paths relative to the data directory, with forward slashes. */
  readonly files: RegExp;
  readonly flags: readonly string[];
  /** Strings that Kafka's output must contain, so that the comparison is known to cover them. */
  readonly shows: readonly string[];
  /** Flags for `ottla dump <paths>`, without `--files`, that must give the same output. */
  readonly bare?: readonly string[];
  readonly exitCode?: number;
}

const ORDINARY = /^(plain|stamped|paid|empty)-0\/.*\.(log|index|timeindex|txnindex|snapshot)$/;
const INDEXES = /^(plain|stamped|paid|empty)-0\/.*\.(time)?index$/;
const OFFSETS = /^__consumer_offsets-0\/.*\.log$/;
const METADATA = /^__cluster_metadata-0\/.*\.(log|checkpoint)$/;
const LEGACY = /^magic\d-0\/.*\.log$/;
const CODECS = ['none', 'gzip', 'snappy', 'lz4'].map((codec) => `compresscodec: ${codec}`);

const CASES: Record<string, Case> = {
  'every kind of file': {
    files: ORDINARY,
    flags: [],
    bare: [],
    shows: [
      ...CODECS,
      'zstd',
      'LogAppendTime',
      'lastStableOffset',
      'FirstOffset: OptionalLong[',
      'is empty.',
    ],
  },
  'keys and values': {
    files: ORDINARY,
    flags: ['--print-data-log'],
    bare: ['--print-data-log'],
    shows: [
      'keySize: -1',
      'valueSize: -1',
      'headerKeys: [trace,trace,',
      'Marker: ABORT',
      'Marker: COMMIT',
      '\ufffd',
    ],
  },
  'records alone': { files: ORDINARY, flags: ['--deep-iteration'], shows: ['| offset: '] },
  'contents alone': {
    files: ORDINARY,
    flags: ['--print-data-log', '--skip-record-metadata'],
    shows: ['| payload: '],
  },
  neither: { files: ORDINARY, flags: ['--deep-iteration', '--skip-record-metadata'], shows: ['\n\n'] },
  'the first bytes': { files: ORDINARY, flags: ['--max-bytes=40000'], shows: ['baseOffset'] },
  'verified indexes': {
    files: INDEXES,
    flags: ['--verify-index-only', '--max-message-size', '100000'],
    shows: ['is empty.'],
  },
  'sane indexes': { files: INDEXES, flags: ['--index-sanity-check'], shows: ['passed sanity check'] },
  'padded indexes': {
    files: /^padded-0\/.*index$/,
    flags: [],
    bare: [],
    shows: ['timestamp: 0 offset: 0', 'position: 0'],
  },
  'internal topics, undecoded': {
    files: /^__.*\.(log|checkpoint|txnindex|snapshot)$/,
    flags: ['--print-data-log'],
    shows: ['LeaderChange'],
  },
  'offsets and groups': {
    files: OFFSETS,
    flags: ['--offsets-decoder'],
    bare: [],
    shows: [
      '"assignedPartitions"',
      '"classicMemberMetadata":null',
      '"type":"15"',
      '<DELETE>',
      '9223372036854775807',
      '\\u001F',
    ],
  },
  transactions: {
    files: /^__transaction_state-0\/.*\.log$/,
    flags: ['--transaction-log-decoder'],
    bare: [],
    shows: ['"Ongoing"', '"CompleteAbort"', '"CompleteCommit"'],
  },
  metadata: {
    files: METADATA,
    flags: ['--cluster-metadata-decoder'],
    bare: [],
    shows: [
      'SnapshotFooter',
      'REMOVE_TOPIC_RECORD',
      'USER_SCRAM_CREDENTIAL_RECORD',
      '1024.0',
      '1.25E7',
      '2.5E-4',
    ],
  },
  'metadata alone': {
    files: METADATA,
    flags: ['--cluster-metadata-decoder', '--skip-record-metadata'],
    shows: ['| payload: {'],
  },
  'a quorum of voters': {
    files: /^voters-0\/.*\.checkpoint$/,
    flags: ['--cluster-metadata-decoder'],
    bare: [],
    shows: ['KRaftVersion', 'KRaftVoters'],
  },
  'share groups': {
    files: /^__share_group_state-0\/.*\.log$/,
    flags: ['--share-group-state-decoder'],
    bare: [],
    shows: ['"stateBatches"'],
  },
  'every group record': {
    files: /^all-groups-0\//,
    flags: ['--offsets-decoder'],
    shows: ['"type":"23"', 'unknown record version'],
  },
  'every transaction record': {
    files: /^all-transactions-0\//,
    flags: ['--transaction-log-decoder'],
    shows: ['PrepareEpochFence'],
  },
  'every share record': {
    files: /^all-shares-0\//,
    flags: ['--share-group-state-decoder'],
    shows: ['"type":"1"'],
  },
  'every metadata record': {
    files: /^all-metadata-0\//,
    flags: ['--cluster-metadata-decoder'],
    shows: ['ZK_MIGRATION_STATE_RECORD'],
  },
  'records of an unknown type': {
    files: /^paid-0\/.*\.log$/,
    flags: ['--offsets-decoder'],
    shows: ['Unknown record type'],
  },
  numbers: {
    files: /^paid-0\/.*\.log$/,
    flags: ['IntegerDecoder', 'LongDecoder'].flatMap((name, index) => [
      index === 0 ? '--key-decoder-class' : '--value-decoder-class',
      `org.apache.kafka.tools.api.${name}`,
    ]),
    shows: ['key: 1869767781'],
  },
  'old messages': { files: LEGACY, flags: [], bare: [], shows: [...CODECS, 'magic: 0', 'magic: 1'] },
  'the contents of old messages': {
    files: LEGACY,
    flags: ['--print-data-log'],
    shows: ['isValid: true', 'payload: lz40'],
  },
  'a cut log and a flipped one': {
    files: /^(cut|flipped)-0\/.*\.log$/,
    flags: ['--print-data-log'],
    shows: ['invalid bytes at the end', 'isvalid: false'],
    exitCode: 1,
  },
  'files that the tool skips': {
    files: /^(meta.properties|plain-0\/leader-epoch-checkpoint)$/,
    flags: [],
    shows: ['Dumping'],
  },
};

let scratch: string;
let dataDir: string;

function pathsOf({ files }: Case): string[] {
  const names = readdirSync(dataDir, { recursive: true, encoding: 'utf8' }).sort();
  return names.filter((name) => files.test(name.replaceAll('\\', '/'))).map((name) => join(dataDir, name));
}

/** Adds partitions in states that a clean stop does not leave behind. */
function addOddPartitions(): void {
  const copy = (from: string, to: string): string => {
    cpSync(join(dataDir, from), join(dataDir, to), { recursive: true });
    return join(dataDir, to);
  };
  for (const name of ['magic0-0', 'magic1-0', 'voters-0'])
    cpSync(join(FIXTURES, name), join(dataDir, name), { recursive: true });

  const padded = copy('plain-0', 'padded-0');
  for (const name of readdirSync(padded).filter((each) => each.endsWith('index'))) {
    // The first segment's indexes are also emptied, as they are before their first entry.
    if (name.startsWith(FIRST)) truncateSync(join(padded, name), 0);
    appendFileSync(join(padded, name), Buffer.alloc(240_000));
  }
  const log = readFileSync(join(dataDir, 'paid-0', `${FIRST}.log`));
  writeFileSync(join(copy('paid-0', 'cut-0'), `${FIRST}.log`), log.subarray(0, -5));
  // In some runs the time index points to the truncated batch, which would be reported as a second fault.
  rmSync(join(dataDir, 'cut-0', `${FIRST}.timeindex`));
  log.write('R', log.indexOf('round'));
  writeFileSync(join(copy('paid-0', 'flipped-0'), `${FIRST}.log`), log);
}

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'ottla-dump-'));
  dataDir = join(scratch, 'data');
  await writeWithKafka(dataDir);
  addOddPartitions();
  writeEveryRecord(dataDir);
  const runs = Object.entries(CASES).map(([name, each]) =>
    [join(scratch, name), '--files', pathsOf(each).join(','), ...each.flags].join('\t'),
  );
  await pipeLines('java', javaArgs('DumpAll'), runs);
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test.each(Object.entries(CASES))("the output equals Kafka's for %s", async (name, each) => {
  const expected = readFileSync(join(scratch, name), 'utf8');
  expect(each.shows.filter((text) => !expected.includes(text))).toEqual([]);

  const paths = pathsOf(each);
  const runs = [
    ['--files', paths.join(','), ...each.flags],
    ...(each.bare ? [[...paths, ...each.bare]] : []),
  ];
  for (const args of runs) {
    const { stdout, stderr, exitCode } = await runCommand(process.execPath, [
      CLI,
      'dump',
      '--show-secrets',
      ...args,
    ]);
    const [ours, kafkas] = [stdout.split('\n'), expected.split('\n')];
    const differing = kafkas.findIndex((line, index) => line !== ours[index]);
    expect(ours[differing], `line ${differing + 1}`).toBe(kafkas[differing]);
    expect(ours).toHaveLength(kafkas.length);
    expect(exitCode, stderr).toBe(each.exitCode ?? 0);
  }
});

test("without --show-secrets, the output differs from Kafka's only by the SCRAM credential", async () => {
  const { stdout } = await runCommand(process.execPath, [CLI, 'dump', ...pathsOf(CASES.metadata!)]);
  const kafkas = readFileSync(join(scratch, 'metadata'), 'utf8');
  expect(stdout).toContain('"storedKey":"[hidden]"');
  expect(stdout).toBe(kafkas.replace(/"(salt|storedKey|serverKey)":"[^"]*"/g, '"$1":"[hidden]"'));
});

test('the workload rolled a segment, and no file that Kafka wrote counts as damaged', async () => {
  expect(
    readdirSync(join(dataDir, 'plain-0')).filter((name) => name.endsWith('.log')).length,
  ).toBeGreaterThan(1);
  const { stdout, stderr } = await runCommand(process.execPath, [CLI, 'dump', dataDir, '--json']);
  const types = new Set(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => (JSON.parse(line) as { type: string }).type),
  );
  expect([...types].sort().join(' ')).toBe(
    'batch checkpoint control epoch index producer record text timeindex txnindex',
  );
  expect(
    stderr
      .trimEnd()
      .split('\n')
      .map((line) => /(cut|flipped)-0/.exec(line)?.[1] ?? line),
  ).toEqual(['cut', 'flipped']);
});

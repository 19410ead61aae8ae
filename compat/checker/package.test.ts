/** Tests `ottla-compat` as a user gets it: packed, installed outside the checkout, and run with only Node on PATH. */
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { SHARE_STATE_TOPIC } from '../../src/protocol/topic-name.ts';
import { disposed } from '../directory/disposed.ts';
import { freePorts, LOOPBACK } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { runCommand } from '../harness/command.ts';
import type { Context } from '../harness/context.ts';
import { fullTest } from '../harness/full.ts';
import { until } from '../harness/wait.ts';
import { type Address, withWire } from '../harness/wire.ts';
import { clusterOptions, launchKafka } from '../kafka/launch.ts';
import { launchOttla } from '../ottla/launch.ts';
import { batch, valuesOf } from '../scenarios/support/batches.ts';
import { append, createLog, fetch, only } from '../scenarios/support/requests.ts';
import { PASSWORD, storePath } from '../security/certificates.ts';
import { ROOT, succeed } from '../usage/shell.ts';
import type { Score } from './score.ts';

/** The run must leave these topics alone. The second looks like a leftover of another run. */
const FOREIGN = ['orders', 'ottla-compat-000000000000-00000000-log'];

const home = mkdtempSync(join(tmpdir(), 'ottla-compat-user-'));

beforeAll(async () => {
  await succeed(`npm pack ./compat --pack-destination "${home}"`, ROOT);
  const [tarball] = readdirSync(home);
  writeFileSync(join(home, 'package.json'), '{}');
  await succeed(`npm install ./${tarball}`, home);
  mkdirSync(join(home, 'bin'));
  symlinkSync(process.execPath, join(home, 'bin/node'));
});
afterAll(() => rmSync(home, { recursive: true }));

function ottlaCompat({ host, port }: Address, ...args: string[]) {
  const program = join(home, 'node_modules/.bin/ottla-compat');
  return runCommand('env', ['-i', `PATH=${join(home, 'bin')}`, program, '-b', `${host}:${port}`, ...args]);
}

async function expectNoDifference(address: Address, ...args: string[]): Promise<Score> {
  const { exitCode, stdout, stderr } = await ottlaCompat(address, '--json', ...args);
  expect(stderr).toBe('');
  const score: Score = JSON.parse(stdout);
  expect(score.scenarios.filter(({ status }) => status !== 'same' && status !== 'skipped')).toEqual([]);
  expect(score.totals.responses).toMatchObject({ differs: 0, notAdvertised: 0, couldNotRun: 0 });
  expect([exitCode, score.warnings]).toEqual([0, []]);
  return score;
}

/** Lists every topic with its id, every group with its offset, and the records of the `FOREIGN` topics. */
async function inventory(t: Context): Promise<unknown> {
  const { topics } = await t.call(Metadata, 12, { topics: null });
  const { groups } = await t.call(ListGroups, 0, {});
  const contents = FOREIGN.map(async (name) => {
    const offsets = await t.call(OffsetFetch, 7, { groupId: name, topics: null });
    return [
      valuesOf(await fetch(t, { name, id: '' })),
      only(only(offsets.topics).partitions).committedOffset,
    ];
  });
  return {
    // Kafka creates this topic for the first share group, and no request can delete it safely.
    topics: topics
      .filter(({ name }) => name !== SHARE_STATE_TOPIC)
      .map(({ name, topicId }) => `${name} ${topicId}`)
      .sort(),
    groups: groups.map(({ groupId }) => groupId).sort(),
    contents: await Promise.all(contents),
  };
}

test('the package holds the command, its recordings and its licences, and nothing else of the suite', () => {
  expect(
    readdirSync(join(home, 'node_modules/ottla-compat'), { recursive: true, encoding: 'utf8' }).sort(),
  ).toEqual([
    'LICENSE',
    'README.md',
    'dist',
    'dist/THIRD-PARTY-LICENSES.txt',
    'dist/cli.cjs',
    'dist/recordings.json',
    'package.json',
  ]);
});

test('it finds no difference in Kafka, and leaves exactly what was there', async () => {
  const settings = { 'node.id': '7', 'broker.rack': 'north', 'group.initial.rebalance.delay.ms': '0' };
  const kafka = await disposed(launchKafka({ settings }));
  const before = await withContext(kafka.address, async (t) => {
    for (const name of FOREIGN) {
      await append(t, await createLog(t, name), [batch(['kept'])]);
      await t.call(OffsetCommit, 8, {
        groupId: name,
        topics: [{ name, partitions: [{ committedOffset: 1 }] }],
      });
    }
    return inventory(t);
  });
  expect(before).toMatchObject({ groups: FOREIGN, contents: FOREIGN.map(() => [['kept'], 1n]) });

  const { totals } = await expectNoDifference(kafka.address);

  expect(totals.responses.same).toBeGreaterThan(3000);
  expect(await withContext(kafka.address, inventory)).toEqual(before);
});

fullTest(
  'it finds no difference in three nodes with TLS and SCRAM, and leaves only internal topics',
  async () => {
    const ports = await freePorts(3);
    const nodes = await clusterOptions('Y29tcGF0LWNsdXN0ZXItMQ', 3, {
      'group.initial.rebalance.delay.ms': '0',
      'offsets.topic.replication.factor': '3',
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL',
      'sasl.enabled.mechanisms': 'SCRAM-SHA-512',
      'listener.name.secure.scram-sha-512.sasl.jaas.config':
        'org.apache.kafka.common.security.scram.ScramLoginModule required;',
      'ssl.keystore.type': 'PKCS12',
      'ssl.keystore.location': storePath('openssl.p12'),
      'ssl.keystore.password': PASSWORD,
    });
    const [first] = await Promise.all(
      nodes.map((node, index) => {
        const advertised = `PLAINTEXT://${LOOPBACK}:${node.port},SECURE://${LOOPBACK}:${ports[index]}`;
        const controller = index === 0 ? `,CONTROLLER://${LOOPBACK}:${node.cluster!.controllerPort}` : '';
        const settings = {
          ...node.settings,
          listeners: advertised + controller,
          'advertised.listeners': advertised,
        };
        const formatFlags = ['--add-scram', `SCRAM-SHA-512=[name=ann,password=${PASSWORD}]`];
        return disposed(launchKafka({ ...node, settings, formatFlags }));
      }),
    );
    const describe = () => withWire(first.address, (wire) => wire.call(Metadata, 12, { topics: null }));
    await until('three brokers', describe, ({ brokers }) => brokers.length === 3);
    const login = ['--ca-file', storePath('ca.pem'), '--mechanism', 'SCRAM-SHA-512', '--user'];
    const secure = { host: LOOPBACK, port: ports[1] };

    const refused = await ottlaCompat(secure, ...login, 'ann:wrong');
    expect([refused.exitCode, refused.stderr]).toEqual([
      2,
      expect.stringContaining('check the name and the password'),
    ]);
    // All scenarios would take three JVMs minutes of TLS handshakes. These send every version of the requests to be routed.
    const chosen = ['--disposable', '--only', 'every version', '--only', 'leave markers'];
    const score = await expectNoDifference(secure, ...login, `ann:${PASSWORD}`, ...chosen);

    expect(score.broker.nodes).toBe(3);
    expect(score.apis.filter(({ responses }) => responses.same > 0).map(({ api }) => api)).toEqual(
      expect.arrayContaining(['Produce', 'Fetch', 'JoinGroup', 'OffsetFetch', 'ListGroups', 'EndTxn']),
    );
    const isClean = ({ topics }) => topics.every(({ isInternal }) => isInternal);
    await until('only internal topics', describe, isClean);
  },
  600_000,
);

test('on a broker that differs, it names the field and both values, in text and in JUnit', async () => {
  // No assertion pins this setting, so only the comparison with the recording can catch it.
  const ottla = await disposed(launchOttla({ settings: { 'log.index.interval.bytes': '8192' } }));
  const junit = join(home, 'reports/junit.xml');

  const { exitCode, stdout } = await ottlaCompat(
    ottla.address,
    '--only',
    'describe-configs: every version',
    '--junit',
    junit,
  );

  expect(stdout).toContain('results[0].configs[index.interval.bytes].value: expected "4096", got "8192"');
  expect(readFileSync(junit, 'utf8')).toMatch(
    /tests="1" failures="1"[^]*expected &#34;4096&#34;, got &#34;8192&#34;/,
  );
  expect(exitCode).toBe(1);
});

test("a difference that the suite allows to Ottla is reported like anybody's", async () => {
  const ottla = await disposed(launchOttla());

  const { exitCode, stdout } = await ottlaCompat(ottla.address, '--only', 'a payload that does not inflate');

  expect(stdout).toContain('errorCode: expected -1 (UNKNOWN_SERVER_ERROR), got 87 (INVALID_RECORD)');
  expect(exitCode).toBe(1);
});

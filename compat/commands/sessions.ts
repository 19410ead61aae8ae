/**
 * Command lines as a user types them. Each has the exit code that it must give, so that two brokers cannot agree by
 * both failing.
 */
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { Kafka, logLevel } from 'kafkajs';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { runCommand } from '../harness/command.ts';
import { until } from '../harness/wait.ts';
import { type Address, withWire } from '../harness/wire.ts';

export const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
/** A member's host is the suite's address as the broker sees it, which differs in a container. */
const MEMBER_HOST = /(?<=[ "])\/\d+(\.\d+){3}\b/g;
/** The timestamps are recent, so that retention deletes nothing. */
const PAST_MS = Date.now() - 60_000;

class Shell {
  readonly transcript: string[] = [];
  readonly address: Address;
  readonly kafka: Kafka;
  readonly #broker: string;

  constructor(address: Address) {
    this.address = address;
    this.#broker = `${address.host}:${address.port}`;
    this.kafka = new Kafka({ brokers: [this.#broker], logLevel: logLevel.NOTHING, retry: { retries: 10 } });
  }

  /** Runs a command beside another one. It is left out of the transcript, whose order would depend on timing. */
  async quietly(line: string, input: string): Promise<void> {
    await new Shell(this.address).run(line, input);
  }

  /** The transcript leaves out what matches `optional`. */
  async run(line: string, input = '', expectedCode = 0, optional = /^$/): Promise<string> {
    const args = [CLI, ...line.split(' '), '-b', this.#broker];
    const { exitCode, stdout, stderr } = await runCommand(process.execPath, args, input);
    assert.equal(exitCode, expectedCode, `ottla ${line}: ${stderr}`);
    // Member ids are random, and each broker words its own refusals.
    const output = (stdout + stderr.replace(optional, ''))
      .replace(UUID, '<uuid>')
      .replace(MEMBER_HOST, '<host>')
      .replace(/(answers [A-Z_]+).*/, '$1');
    this.transcript.push(`$ ottla ${line}\n${output}`);
    return stdout;
  }

  async refused(line: string, input = ''): Promise<void> {
    await this.run(line, input, 1);
  }

  /** Creates a topic of three partitions, and writes twelve keyed records that are a second apart. */
  async fill(topic: string): Promise<void> {
    await this.run(`topics create ${topic} --partitions 3`);
    const lines = Array.from({ length: 12 }, (_, index) => {
      const value = [`v${index}`, null, { base64: '/wAK' }][index % 3];
      const timestamp = PAST_MS + 1000 * index;
      return JSON.stringify({ key: `k${index}`, value, headers: { n: [`${index}`, null] }, timestamp });
    });
    await this.run(`produce ${topic} --json`, lines.join('\n'));
  }
}

type Session = (shell: Shell) => Promise<void>;

export async function transcriptOf(address: Address, sessions: readonly Session[]): Promise<string[]> {
  const shell = new Shell(address);
  for (const session of sessions) await session(shell);
  return shell.transcript;
}

export const topics: Session = async (shell) => {
  await shell.run('topics');
  await shell.run('topics create users --partitions 2 --config cleanup.policy=compact');
  await shell.run('topics create plain --json');
  await shell.run('produce users --key-separator :', 'a:1\nb:2\nc:3\n');
  await shell.run('topics describe users');
  await shell.run('topics describe plain --json');
  await shell.refused('produce users', 'keyless\n');
  await shell.refused('topics create users');
  await shell.refused('topics create other --replicas 3');
  await shell.refused('topics create other --config retention.ms=soon');
  await shell.run('topics');
  await shell.run(
    'topics alter users --partitions 3 --config retention.ms=600000 --config segment.ms=600000',
  );
  await shell.run('topics alter users --delete-config segment.ms --json');
  await shell.refused('topics alter users --partitions 1');
  await shell.refused('topics alter users --delete-config segment.sm');
  await shell.run('topics purge users');
  assert.equal(await shell.run('consume users'), '');
  await shell.run('topics describe users');
  await shell.refused('topics delete user');
  await shell.run('topics delete users');
  await shell.refused('topics describe users');
  await shell.run('topics --json');
};

/** This is apart from `topics`, because Kafka 2.8 answers INVALID_REQUEST where Kafka 4.4 answers INVALID_CONFIG. */
export const badSettings: Session = async (shell) => {
  await shell.refused('topics alter plain --partitions 4 --config retention.ms=soon');
  await shell.run('topics describe plain');
};

export const records: Session = async (shell) => {
  await shell.fill('orders');
  const copied = await shell.run('consume orders --json');
  assert.equal(copied.trim().split('\n').length, 12);
  await shell.run('consume orders --offsets --headers --keys');
  await shell.run(`consume orders --keys --from @${PAST_MS + 6500}`);
  await shell.run('consume orders --keys --from -2 --max 3');
  await shell.run('consume orders --keys --from 1 -p 2');
  await shell.run(`consume orders --keys --from 1 --to @${PAST_MS + 9500}`);
  await shell.run('consume orders --hex --keys --headers --header n=5');
  await shell.run('produce objects --json', '{"key":7,"value":{"2":1.10,"1":[12345678901234567890]}}');
  await shell.run('consume orders objects --keys --text 7');
  await shell.refused('consume orders --from 99');
  await shell.refused('consume order');
  await shell.run('produce made-on-use --json -p 0', copied);
  await shell.run('consume made-on-use --json --follow --max 12');

  // After a copy to one partition and back to three, each key is again in the partition that its hash selects.
  const placesIn = async (topic: string): Promise<string[]> =>
    (await shell.run(`consume ${topic} --json`))
      .split('\n')
      .map((line) => line.replace(/"topic":"[^"]*"/, ''));
  await shell.run('topics create replayed --partitions 3');
  await shell.run('produce replayed --json', await shell.run('consume made-on-use --json'));
  assert.deepEqual(await placesIn('replayed'), await placesIn('orders'));
  // A key that was put in another partition stays there in its own topic.
  await shell.run('topics create pinned --partitions 3');
  await shell.run('produce pinned --json -p 2', copied);
  await shell.run('produce pinned --json', await shell.run('consume pinned --json'));
  assert.equal((await shell.run('consume pinned -p 2 --json')).trim().split('\n').length, 24);

  const following = shell.run('consume later --follow --max 1', '', 0, /^ottla: .*waiting for it.*\n/m);
  await shell.quietly('produce later', 'first');
  assert.equal(await following, 'first\n');

  const binary = '\n\x03o-1\x10\x18';
  await shell.refused('produce binary', binary);
  await shell.refused('produce binary --json', `{"value":"","timestamp":${Math.floor(PAST_MS / 1000)}}`);
  await shell.run('produce binary --file -', binary);
  assert.equal(await shell.run('consume binary'), `${binary}\n`);

  const large = `${'x'.repeat(999)}\n`.repeat(3000);
  await shell.run('produce large', large);
  await shell.refused('produce large', 'x'.repeat(2_000_000));
  assert.ok((await shell.run('consume large')) === large);
  shell.transcript.pop();
};

export const transactions: Session = async (shell) => {
  await shell.run('topics create ledger');
  const producer = shell.kafka.producer({ transactionalId: 'ledger' });
  await producer.connect();
  for (const value of ['abort', 'commit', 'abort', 'commit', 'open'] as const) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'ledger', messages: [{ value }] });
    if (value !== 'open') await transaction[value]();
  }
  await producer.disconnect();
  assert.equal(await shell.run('consume ledger'), 'commit\ncommit\n');
  assert.match(await shell.run('topics describe ledger'), / 0 +9 +2$/m);
  await shell.run('groups reset clerk --topic ledger --to 3');
  assert.match(await shell.run('groups'), /^clerk .* 1$/m);
  await shell.run('groups describe clerk');
  await shell.run('topics purge ledger');
  await shell.run('topics describe ledger');
  await shell.run('groups delete clerk');
};

export const classicGroups: Session = async (shell) => {
  await shell.fill('invoices');
  for (const group of ['billing', 'audit', 'mail'])
    await shell.run(`groups reset ${group} --topic invoices --to 1`);
  await shell.run('groups');
  for (const to of ['latest', `@${PAST_MS + 6500}`, 'earliest --dry-run', '-1 -p 0 --json'])
    await shell.run(`groups reset billing --to ${to}`);
  await shell.run('groups describe billing');
  await shell.refused('groups describe biling');
  await shell.refused('groups delete biling');

  const consumer = shell.kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 50 });
  await consumer.connect();
  await consumer.subscribe({ topic: 'invoices' });
  await consumer.run({ autoCommit: false, eachMessage: async () => {} });
  await shell.run('groups describe billing');
  await shell.run('groups describe billing --json');
  await shell.run('groups');
  await shell.refused('groups reset billing --to earliest');
  await shell.refused('groups delete billing');
  await consumer.disconnect();
  await shell.run('groups delete billing');
  await shell.run('topics purge invoices');
  await shell.run('groups --json');
};

export const consumerGroups: Session = async (shell) => {
  await shell.fill('parcels');
  await withWire(shell.address, async (wire) => {
    const member = { groupId: 'shipping', memberId: 'courier' };
    const joining = {
      ...member,
      rebalanceTimeoutMs: 60_000,
      subscribedTopicNames: ['parcels'],
      topicPartitions: [],
    };
    await until(
      'an assignment',
      () => wire.call(ConsumerGroupHeartbeat, 1, joining),
      ({ assignment }) => !!assignment?.topicPartitions.length,
    );
    await shell.run('groups describe shipping');
    await shell.refused('groups reset shipping --topic parcels --to 1');
    await wire.call(ConsumerGroupHeartbeat, 1, { ...member, memberEpoch: -1 });
  });
  await shell.run('groups reset shipping --topic parcels --to 1');
  await shell.run('groups describe shipping --json');
  await shell.run('groups');
};

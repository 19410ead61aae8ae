/** kcat is a command, so each send, transaction and consumer is a process of its own. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { Message, Received, Settings } from '../protocol/operations.ts';
import { Inbox, serve } from '../protocol/serve.ts';

const BROKERS = process.argv[2]!;
/** Without -E, kcat ends once it has seen each broker of a cluster go down, even if all but one are back. */
const CONNECTION = ['-b', BROKERS, ...(BROKERS.includes(',') ? ['-E'] : [])];

/** kcat acts on its input only once it has a whole block of it, and skips empty lines. */
const BLOCK_FILLER = '\n'.repeat(4096);

interface Kcat {
  readonly child: ChildProcessWithoutNullStreams;
  /** Rejects unless kcat exits with 0. */
  readonly ended: Promise<void>;
}

let settings: Settings;
let producer: Kcat | undefined;
let consumer: Kcat | undefined;
let inbox: Inbox<Received>;

process.on('SIGTERM', () => process.exit());
process.on('exit', () => [producer, consumer].forEach((one) => one?.child.kill('SIGKILL')));

function kcat(args: string[], properties: Record<string, string | number | boolean> = {}): Kcat {
  const flags = Object.entries(properties).flatMap(([name, value]) => ['-X', `${name}=${value}`]);
  const child = spawn('kcat', [...CONNECTION, ...flags, ...args]);
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]).then(([[code], said]) => {
    if (code !== 0) throw new Error(`kcat ended with code ${code}: ${said}`);
  });
  // This only prevents an unhandled rejection. A caller that awaits the promise later still gets the error.
  ended.catch(() => {});
  return { child, ended };
}

/** One kcat process gives the same headers to all its records. */
function startProducer(topic: string, { headers }: Message): Kcat {
  const { codec, idempotent, transactionalId } = settings;
  const flags = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}=${value}`]);
  return kcat(['-P', '-t', topic, '-K', '\t', '-z', codec, ...flags], {
    'enable.idempotence': idempotent,
    ...(transactionalId && { 'transactional.id': transactionalId }),
  });
}

/** kcat commits its transaction when its input ends. */
async function finishProducer(): Promise<void> {
  producer!.child.stdin.end();
  await producer!.ended;
  producer = undefined;
}

function parse(line: string): Received {
  type Envelope = { partition: number; offset: number; key: string; payload: string; headers?: string[] };
  const { partition, offset, key, payload, headers = [] } = JSON.parse(line) as Envelope;
  const pairs = headers.flatMap((name, index) =>
    index % 2 === 0 ? [[name, headers[index + 1]!] as const] : [],
  );
  return { partition, offset, key, value: payload, headers: Object.fromEntries(pairs) };
}

await serve({
  open(request) {
    settings = request;
    if (!settings.group) return;
    inbox = new Inbox();
    consumer = kcat(['-G', settings.group, '-J', '-u', '-q', settings.topic], {
      'auto.offset.reset': 'earliest',
      'isolation.level': settings.readCommitted ? 'read_committed' : 'read_uncommitted',
      'auto.commit.interval.ms': 100,
      'heartbeat.interval.ms': 300,
      'fetch.wait.max.ms': 100,
      'check.crcs': true,
    });
    createInterface({ input: consumer.child.stdout }).on('line', (line) => inbox.put(parse(line)));
    consumer.ended.catch((error: Error) => inbox.fail(error));
  },
  async close() {
    consumer?.child.kill('SIGINT');
    await consumer?.ended;
    consumer = undefined;
  },
  async send({ topic, messages }) {
    producer ??= startProducer(topic, messages[0]!);
    producer.child.stdin.write(
      messages.map(({ key, value }) => `${key}\t${value}\n`).join('') + BLOCK_FILLER,
    );
    if (!settings.transactionalId) await finishProducer();
  },
  poll: () => inbox.take(),
  // kcat commits offsets on a timer, and begins a transaction when it starts.
  commit() {},
  begin() {},
  async end({ commit }) {
    if (!commit) producer!.child.kill('SIGINT');
    await finishProducer();
  },
});

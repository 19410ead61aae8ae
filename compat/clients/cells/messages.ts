/** Sends and reads records through a client's program. */
import assert from 'node:assert/strict';
import type { Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import type { Program } from '../program.ts';
import type { Message, Received } from '../protocol/operations.ts';

export const MESSAGES_PER_SEND = 200;

/** There are enough keys for every client's partitioner to reach every partition. */
const KEYS = 40;

/** The values are repetitive, because some clients send a batch uncompressed unless compression shrinks it. */
export async function send(program: Program, topic: Topic, label: string, headers = {}): Promise<Message[]> {
  const messages = Array.from({ length: MESSAGES_PER_SEND }, (_, index) => ({
    key: `key ${index % KEYS}`,
    value: `${label} ${index} ${'ünï'.repeat(40)}`,
    headers,
  }));
  await program.call('send', { topic: topic.name, messages });
  return messages;
}

/** Polls until the programs have read that many records between them, and returns what each one read. */
export async function poll(programs: Program[], count: number): Promise<Received[][]> {
  const polls = programs.map((): Received[][] => []);
  const pollAll = async (): Promise<number> => {
    await Promise.all(programs.map(async (one, index) => polls[index]!.push(await one.call('poll'))));
    return polls.flat().reduce((sum, { length }) => sum + length, 0);
  };
  await until(`${count} records`, pollAll, (polled) => polled >= count);
  return polls.map((share) => share.flat());
}

/** Polls as `poll` does, and asserts that the programs read exactly the expected records. */
export async function read(programs: Program[], expected: readonly Message[]): Promise<Received[][]> {
  const shares = await poll(programs, expected.length);
  assertSameInKeyOrder(shares.flat(), expected);
  return shares;
}

/** Order holds only within a partition, and so within a key. The sort is stable. */
function assertSameInKeyOrder(received: readonly Message[], sent: readonly Message[]): void {
  const byKey = (messages: readonly Message[]): string[] =>
    messages
      .toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
      .map(({ key, value, headers }) => JSON.stringify([key, value, Object.entries(headers).sort(byName)]));
  const [actual, expected] = [byKey(received), byKey(sent)];
  // The lines are compared one by one, because a diff of two long lists would take minutes.
  for (const [index, line] of expected.entries()) assert.equal(actual[index], line);
  assert.equal(actual.length, expected.length);
}

function byName([a]: [string, string], [b]: [string, string]): number {
  return a.localeCompare(b);
}

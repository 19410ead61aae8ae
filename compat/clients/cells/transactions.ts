import assert from 'node:assert/strict';
import type { Context, Topic } from '../../harness/context.ts';
import { ClientError, type Program } from '../program.ts';
import type { Message } from '../protocol/operations.ts';
import type { Cell } from './cell.ts';
import { MESSAGES_PER_SEND, read, send } from './messages.ts';
import { awaitCaughtUp, awaitStored, committedOffsets, createTopic, PARTITIONS } from './stored.ts';

/** Leaves a transaction open, with its records in the log: a client drops unsent ones when it aborts. */
async function begin(t: Context, writer: Program, topic: Topic, ordinal: number): Promise<Message[]> {
  await writer.call('begin');
  const sent = await send(writer, topic, `transaction ${ordinal}`);
  await awaitStored(t, topic, ordinal * MESSAGES_PER_SEND);
  return sent;
}

function openReader(t: Context, reader: Program, topic: Topic): Promise<void> {
  return reader.open({ group: t.name('readers'), topic: topic.name, readCommitted: true });
}

/** A reader gets a committed transaction, skips an aborted one, and gets an open one only when it commits. */
export const transactions: Cell = async (t, writer, reader) => {
  const topic = await createTopic(t);
  await writer.open({ transactionalId: t.name('writer') });
  const committed = await begin(t, writer, topic, 1);
  await writer.call('end', { commit: true });
  await begin(t, writer, topic, 2);
  await writer.call('end', { commit: false });
  const open = await begin(t, writer, topic, 3);

  await openReader(t, reader, topic);
  await read([reader], committed);
  assert.deepEqual(await reader.call('poll'), []);
  await writer.call('end', { commit: true });
  await read([reader], open);
};

/** Consume, transform, produce: after an abort the input is read again, and the output is there once. */
export const offsetsInTransaction: Cell = async (t, relay, other) => {
  const [input, output] = await Promise.all([createTopic(t, 'input'), createTopic(t, 'output')]);
  const settings = { transactionalId: t.name('relay'), group: t.name('group'), topic: input.name };
  await other.open();
  const sent = await send(other, input, 'input');
  await other.close();

  await relay.open(settings);
  await read([relay], sent);
  await begin(t, relay, output, 1);
  await relay.call('end', { commit: false });
  await relay.close();
  assert.deepEqual(
    await committedOffsets(t, settings.group, input),
    PARTITIONS.map(() => -1n),
  );

  await relay.open(settings);
  await read([relay], sent);
  const relayed = await begin(t, relay, output, 2);
  await relay.call('end', { commit: true });
  await awaitCaughtUp(t, settings.group, input);
  await openReader(t, other, output);
  await read([other], relayed);
};

/** A second producer with the same id aborts the first one's transaction, and the first is told that it is fenced. */
export const fencing: Cell = async (t, zombie, successor) => {
  const topic = await createTopic(t);
  const settings = { transactionalId: t.name('writer') };
  await zombie.open(settings);
  await begin(t, zombie, topic, 1);
  await successor.open(settings);
  const committed = await begin(t, successor, topic, 2);
  await assert.rejects(
    zombie.call('end', { commit: true }),
    (error) => error instanceof ClientError && /fenced|old epoch|newer producer/i.test(error.message),
  );
  await successor.call('end', { commit: true });
  await successor.close();
  await openReader(t, successor, topic);
  await read([successor], committed);
};

import assert from 'node:assert/strict';
import type { Compression } from '../../../src/protocol/compression/index.ts';
import { produce } from '../../scenarios/support/requests.ts';
import type { Cell } from './cell.ts';
import { read, send } from './messages.ts';
import { createTopic, storedBatches } from './stored.ts';

export function codec(name: Compression): Cell {
  return async (t, writer, reader) => {
    const topic = await createTopic(t);
    await writer.open({ codec: name });
    const sent = await send(writer, topic, name);
    // librdkafka silently sends uncompressed batches if the broker lacks the API versions that it expects.
    const codecs = (await storedBatches(t, topic)).flat().map(({ compression }) => compression);
    assert.deepEqual(new Set(codecs), new Set([name]));
    await reader.open({ group: t.name('group'), topic: topic.name });
    await read([reader], sent);
  };
}

export const headers: Cell = async (t, writer, reader) => {
  const topic = await createTopic(t);
  const given = { 'trace-id': '4bf92f35', greeting: 'grüß dich ✓', long: 'x'.repeat(300) };
  await writer.open();
  const sent = [...(await send(writer, topic, 'with', given)), ...(await send(writer, topic, 'without'))];
  const [record] = (await storedBatches(t, topic))[0]![0]!.records();
  assert.deepEqual(Object.fromEntries(record!.headers.map(({ key, value }) => [key, String(value)])), given);
  await reader.open({ group: t.name('group'), topic: topic.name });
  await read([reader], sent);
};

/** The test sends the client's own batch again, as the client would after a lost response. */
export const idempotence: Cell = async (t, writer, reader) => {
  const topic = await createTopic(t);
  await writer.open({ idempotent: true });
  const before = await send(writer, topic, 'before');
  for (const [partition, batches] of (await storedBatches(t, topic)).entries()) {
    const last = batches.at(-1)!;
    assert.ok(last.hasProducerId, 'The batch has no producer id');
    assert.equal(last.baseSequence, last.baseOffset);
    const asSent = Buffer.from(last.bytes).fill(0, 0, 8);
    const { errorCode, baseOffset } = await produce(t, topic, asSent, { partition });
    assert.deepEqual([errorCode, Number(baseOffset)], [0, last.baseOffset]);
  }
  const after = await send(writer, topic, 'after');
  await reader.open({ group: t.name('group'), topic: topic.name });
  await read([reader], [...before, ...after]);
};

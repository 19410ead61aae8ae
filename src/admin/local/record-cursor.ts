/**
 * A cursor is the text form of a place in a topic: the topic's id, and then each partition's offset in base 36, with a
 * dot before each. A partition that was not read has an empty offset.
 */
import { badOption } from '../../config/argument-checks.ts';
import { UserError } from '../../host/errors.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Positions } from './record-scan.ts';

export function encodeCursor({ id }: Topic, positions: Positions): string {
  const offsets: string[] = [];
  for (const [index, offset] of positions) offsets[index] = offset.toString(36);
  return [id, ...offsets].join('.');
}

export function decodeCursor({ id, name }: Topic, cursor: string): Positions {
  const [topicId, ...offsets] = cursor.split('.');
  if (topicId?.length !== id.length || !offsets.every((offset) => /^[0-9a-z]{0,10}$/.test(offset)))
    throw badOption('The cursor is not valid; pass it exactly as an earlier answer gave it.');
  if (topicId !== id) {
    const message = `The cursor is for another topic, or ${name} was deleted and created again; read without it.`;
    throw new UserError('OTTLA_STALE_CURSOR', message);
  }
  return new Map(
    offsets.flatMap((offset, index) => (offset ? [[index, parseInt(offset, 36)] as const] : [])),
  );
}

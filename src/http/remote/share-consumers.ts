/** The remote kit's `shareConsumer`. The member runs in the broker's process. This file loads at the first use. */
import type { MemberHandle, Subscription } from '../../testing/share-consumer.ts';
import type { Delivery } from '../../testing/types.ts';
import { type JsonRecord, recordFromJson } from '../record-json.ts';
import { ANSWER_MS } from './api-client.ts';
import type { Calls } from './calls.ts';

/** `open` holds the paths of the members that are not closed, which the kit closes with itself. */
export async function joinRemotely(
  calls: Calls,
  subscription: Subscription,
  open: Set<string>,
): Promise<MemberHandle> {
  const { client } = calls;
  const { memberId } = await client.json<{ memberId: string }>({
    method: 'POST',
    path: '/api/share-consumers',
    body: subscription,
  });
  const path = `/api/share-consumers/${memberId}`;
  open.add(path);
  return {
    memberId,
    async take({ encoding, ...body }) {
      await calls.run(() => {});
      const { records } = await client.json<{ records: (JsonRecord & Delivery)[] }>({
        method: 'POST',
        path: `${path}/take`,
        body,
        deadlineMs: body.timeoutMs + ANSWER_MS,
      });
      return records.map((record) => ({
        ...recordFromJson(record, encoding),
        deliveryCount: record.deliveryCount,
      }));
    },
    async acknowledge(type, records) {
      await calls.json({ method: 'POST', path: `${path}/${type}`, body: { records } });
    },
    async close() {
      if (open.delete(path)) await calls.json({ method: 'DELETE', path });
    },
  };
}

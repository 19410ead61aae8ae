/** The remote kit's `records` and waits. Records come in pages, and are decoded and tested on this side. */
import { UserError } from '../../host/errors.ts';
import { topicNameProblem } from '../../protocol/topic-name.ts';
import { readGroupWait, readRecordsArguments, readRecordsWait } from '../../testing/arguments.ts';
import { converterFor, type LazySchemas } from '../../testing/lazy-schemas.ts';
import {
  collectRecords,
  type RecordFeed,
  type ReturnedRecord,
  waitForMatches,
} from '../../testing/matching-records.ts';
import type { RecordCursor, RecordPage } from '../../testing/record-pages.ts';
import type { Encoding } from '../../testing/user-records.ts';
import { createTimeoutError, withMessage } from '../../testing/waits.ts';
import { type JsonRecord, recordFromJson } from '../record-json.ts';
import { ANSWER_MS, type ApiClient } from './api-client.ts';
import type { Calls } from './calls.ts';

/** Without `timeoutMs` there is always a page, or an error. JSON turns Infinity into null, which means no limit. */
export async function nextPage(
  client: ApiClient,
  { topic, encoding }: { topic: string; encoding: Encoding },
  cursor?: RecordCursor,
  timeoutMs?: number,
): Promise<RecordPage | undefined> {
  const { page } = await client.json<{
    page: (Omit<RecordPage, 'records'> & { records: JsonRecord[] }) | null;
  }>({
    method: 'POST',
    path: '/api/records/next',
    body: { topic, cursor, timeoutMs },
    deadlineMs: (timeoutMs ?? Infinity) + ANSWER_MS,
  });
  return page ? { ...page, records: page.records.map((each) => recordFromJson(each, encoding)) } : undefined;
}

export async function records(
  calls: Calls,
  schemas: LazySchemas,
  topic: unknown,
  options: unknown,
): Promise<ReturnedRecord[]> {
  const wanted = readRecordsArguments(topic, options);
  const converter = converterFor(wanted, schemas);
  return calls.run(() =>
    collectRecords(async (cursor) => (await nextPage(calls.client, wanted, cursor))!, converter),
  );
}

export async function waitForRecords(
  calls: Calls,
  schemas: LazySchemas,
  topic: unknown,
  options: unknown,
): Promise<ReturnedRecord[]> {
  const { client } = calls;
  const wait = readRecordsWait(topic, options);
  const failure = createTimeoutError();
  // The first page is read in turn, so that a later clear() or purge() cannot overtake the wait.
  const first = await calls.run(() => nextPage(client, wait, undefined, 0));
  const feed: RecordFeed = {
    next: async (cursor, timeoutMs) => (first && !cursor ? first : nextPage(client, wait, cursor, timeoutMs)),
    async explain(progress) {
      // The progress is not shown for a topic that cannot exist, whose name may be too long to send twice.
      const body = { topic: wait.topic, progress: topicNameProblem(wait.topic) ? '' : progress };
      const call = { method: 'POST', path: '/api/records/explain', body, deadlineMs: ANSWER_MS } as const;
      return (await client.json<{ explanation: string }>(call)).explanation;
    },
    closed: client.closed,
  };
  return waitForMatches(feed, wait, converterFor(wait, schemas), failure);
}

export async function waitForGroup(calls: Calls, group: unknown, options: unknown): Promise<void> {
  const { groupId, ...wait } = readGroupWait(group, options);
  const failure = createTimeoutError();
  await calls.run(() => {});
  try {
    const body = { group: groupId, ...wait };
    await calls.client.json({
      method: 'POST',
      path: '/api/waits/group',
      body,
      deadlineMs: wait.timeoutMs + ANSWER_MS,
    });
  } catch (error) {
    throw error instanceof UserError && error.code === failure.code
      ? withMessage(failure, error.message)
      : error;
  }
}

/** Puts faults into plain words, each with its usual remedy. */
import { quote } from '../host/wording.ts';
import type { Fault, Series } from './fault.ts';
import { retriableError, SLOW_MS } from './kinds.ts';

const ORDINALS = ['first', 'second', 'third', 'fourth', 'fifth', 'sixth', 'seventh', 'eighth', 'ninth'];

function ordinal(number: number): string {
  const suffix = Math.floor(number / 10) % 10 === 1 ? 'th' : (['th', 'st', 'nd', 'rd'][number % 10] ?? 'th');
  return ORDINALS[number - 1] ?? `${number}${suffix}`;
}

const SUBJECTS: Record<Series['api'], string> = {
  Produce: 'to',
  Fetch: 'with records of',
  OffsetCommit: 'for group',
  TxnOffsetCommit: 'for group',
  OffsetFetch: 'for group',
  ShareGroupHeartbeat: 'that joins group',
  ShareFetch: 'with acknowledgements for group',
  ShareAcknowledge: 'for group',
  EndTxn: 'for transactional id',
  AddPartitionsToTxn: 'for transactional id',
  CreateTopics: 'for',
  CreatePartitions: 'for',
  DeleteTopics: 'for',
};

/** Returns words such as `Produce to "orders" from client "checkout"`. */
export const describeSeries = ({ api, subject, clientId }: Series): string =>
  `${api} ${SUBJECTS[api]} ${quote(subject)} from client ${quote(clientId)}`;

export const describeRequest = (fault: Fault): string =>
  `the ${ordinal(fault.occurrence)} ${describeSeries(fault)}`;

export function describeFault(fault: Fault): string {
  const { kind, api } = fault;
  const request = describeRequest(fault);
  switch (kind) {
    case 'lost-request':
      return `The request is lost: the connection drops before the broker handles ${request}.`;
    case 'lost-reply':
      return `The reply is lost: the broker handles ${request}, and then the connection drops.`;
    case 'error':
      return `The broker refuses ${request} with the retriable error ${retriableError(api)}.`;
    case 'error-after-write':
      return `The broker stores ${request}, but answers with the retriable error NOT_ENOUGH_REPLICAS_AFTER_APPEND.`;
    case 'slow':
      return `The broker is slow: it takes ${SLOW_MS} ms to handle ${request}.`;
    case 'late-join':
      return `The consumer joins late: it cannot start to read, because the broker is slow to answer ${request}.`;
    case 'rebalance':
      return `A rebalance removes the member from its group just before ${request}, so that commit is refused.`;
    case 'fence':
      return `The coordinator aborts the transaction and fences its producer, as at a timeout, just before ${request}.`;
    case 'crash':
      return api === 'Produce' || api === 'EndTxn'
        ? `The broker crashes and restarts after it has stored ${request}, and before it replies.`
        : `The broker crashes and restarts before it handles ${request}.`;
    case 'leader-move':
      return `The partition's leader moves to another broker ${api === 'Fetch' ? 'during' : 'just before'} ${request}.`;
    case 'coordinator-move':
      return `The coordinator moves to another broker just before ${request}.`;
    case 'lost-write':
      return `The leader accepts ${request}, and crashes before a follower has copied it.`;
  }
}

const REDELIVERY =
  'Records whose commit fails are delivered again. Make the handler idempotent, for example by a unique key, or commit the offsets in the transaction that writes the results. Commit only after the work is done, and keep the consumer running after a failed commit.';

export const UNREPEATED_COMMIT =
  'kafkajs does not repeat a failed commit until it has read more records. That is harmless if your handler can take the same record twice.';

export function remedyFor({ kind, api }: Fault): string {
  if (kind === 'late-join')
    return "A new group starts at the end of the log by default, and misses what was written before. Read from the beginning (auto.offset.reset=earliest, or fromBeginning in kafkajs), or wait with waitForGroup(group, { until: 'consuming' }) and not with a sleep.";
  if (kind === 'slow')
    return 'Await each send and commit before you rely on it, and flush before you stop. In a test, wait for the result and not for a time.';
  if (kind === 'lost-write')
    return 'Produce with acks=all, so that a record is acknowledged only once the followers have it.';
  if (kind === 'fence')
    return "Create a new producer, and redo the transaction's work from the committed offsets. Keep other side effects out of the transaction, and read its output with isolation.level=read_committed.";
  switch (api) {
    case 'Produce':
      return ['lost-reply', 'error-after-write', 'crash'].includes(kind)
        ? 'A send that fails may have been stored, so its retry can store it twice. Use an idempotent producer (enable.idempotence=true, or idempotent in kafkajs) and leave the retries to it, or give each record an id by which its readers drop duplicates.'
        : 'Await each send, let the producer retry, and do not commit or report success after a send has failed. Use acks=all, and an idempotent producer so that retries keep their order.';
    case 'EndTxn':
    case 'AddPartitionsToTxn':
    case 'TxnOffsetCommit':
      return 'Repeat a commit whose outcome is unknown, because it may have succeeded. After any other error, abort the transaction and redo its work from the committed offsets.';
    case 'Fetch':
      return 'The client fetches again by itself. Keep the consumer running, or restart it, after a connection error.';
    case 'CreateTopics':
    case 'CreatePartitions':
    case 'DeleteTopics':
      return 'The retry of an admin request finds its work done, and gets an error such as TOPIC_ALREADY_EXISTS. Treat that as success.';
    default:
      return REDELIVERY;
  }
}

/** Findings about writes, logins and other requests that the broker has refused. They come from the activity's errors. */
import { isOwnCommand } from '../../client/client-ids.ts';
import type { View } from '../../cluster/view.ts';
import { quote } from '../../host/wording.ts';
import { topicList } from '../entry.ts';
import type { ActivityEntry, ConnectionDescription, Finding, FindingCode } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

const GRANT_ACL = 'Add that ACL, or log in as a principal that has it.';
const SEND_LESS =
  "Send smaller records or batches, or raise the topic's max.message.bytes or the broker's message.max.bytes.";

/** The fixes for the errors of Produce that no retry gets past. */
const FINAL_WRITE_ERRORS: Readonly<Record<string, string>> = {
  MESSAGE_TOO_LARGE: SEND_LESS,
  RECORD_LIST_TOO_LARGE: "Send smaller batches, or raise the topic's segment.bytes.",
  INVALID_RECORD: 'Correct the record.',
  INVALID_TIMESTAMP:
    "Give timestamps in milliseconds since 1970, or raise the topic's message.timestamp.before.max.ms or message.timestamp.after.max.ms.",
  CORRUPT_MESSAGE: 'Check the client library, and any proxy between it and the broker.',
  INVALID_TOPIC_EXCEPTION: 'Write to another topic.',
  INVALID_REQUIRED_ACKS: 'Set acks to 0, 1 or all.',
  UNSUPPORTED_COMPRESSION_TYPE: 'Use another codec, or a newer client.',
  TOPIC_AUTHORIZATION_FAILED: GRANT_ACL,
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: GRANT_ACL,
  CLUSTER_AUTHORIZATION_FAILED: GRANT_ACL,
};

/** The fixes for the errors of Produce that clients retry. These count only until the client has written to the topic. */
const RETRIABLE_WRITE_ERRORS: Readonly<Record<string, string>> = {
  NOT_ENOUGH_REPLICAS:
    'Start the brokers that are down, give the topic more replicas, or lower min.insync.replicas.',
  UNKNOWN_TOPIC_OR_PARTITION: 'Create the topic or add the partition, or write to one that exists.',
  KAFKA_STORAGE_ERROR: "See the broker's log for what is wrong with its disk or its memory.",
};

/** The requests without which a producer or a consumer cannot work. Tools try other requests to learn what they may do. */
const ESSENTIAL_REQUEST =
  /^(Metadata|InitProducerId|AddPartitionsToTxn|AddOffsetsToTxn|TxnOffsetCommit|FindCoordinator|JoinGroup|\w+GroupHeartbeat|OffsetFetch|OffsetCommit|ListOffsets|Fetch|ShareFetch|ShareAcknowledge)$/;

/** While the activity has no more successful requests than this, it has dropped none. */
const MAX_COMPLETE_ENTRIES = 500;

/** A client that exits closes all its connections within this time. */
const EXIT_MS = 1000;

const errorsOf = ({ activity }: Sources): ActivityEntry[] =>
  activity.entries({ errorsOnly: true }).filter(({ isInjected }) => !isInjected);

const repeats = ({ count }: ActivityEntry): string => (count > 1 ? ` That happened ${count} times.` : '');

function refusal(code: FindingCode, entry: ActivityEntry, fix: string, evidence = entry.message): Finding {
  const { topics, group, clientId, time } = entry;
  return createFinding({ code, evidence: evidence + repeats(entry), fix, topics, group, clientId, time });
}

/** Returns a test for whether the client of a refused write has since written to each of its topics. */
function recoveryTest({ activity, view }: Sources): (refused: ActivityEntry) => boolean {
  const lastWriteIds = new Map<string, number>();
  const entries = activity.entries();
  for (const { api, error, clientId, topics, id } of entries)
    if (api === 'Produce' && error === null)
      for (const topic of topics) lastWriteIds.set(`${topic} ${clientId}`, id);
  const successes = entries.filter(({ kind, error }) => kind === 'request' && error === null);
  const runs = activity.writeRuns();

  const hasWritten = ({ id, clientId, time }: ActivityEntry, name: string): boolean => {
    if ((lastWriteIds.get(`${name} ${clientId}`) ?? 0) > id) return true;
    const topicId = view.image.topic(name)?.id;
    const ownRuns = runs.filter((run) => run.topicId === topicId && run.client.clientId === clientId);
    if (ownRuns.some(({ lastTime }) => lastTime > time)) return true;
    // Later traffic may have pushed the client's write out of the activity, so the broker cannot tell.
    return successes.length > MAX_COMPLETE_ENTRIES && successes[0]!.id > id;
  };
  return (refused) => refused.topics.every((name) => hasWritten(refused, name));
}

/** Whether the topic's settings have changed since, so that it would take the batch now. */
function isAllowedNow({ error, reason, topics }: ActivityEntry, view: View): boolean {
  const topic = topics.length === 1 ? view.image.topic(topics[0]!) : undefined;
  const config = topic && view.leaderReplicas(topic)[0]?.log.config;
  if (!config) return false;
  if (reason?.includes('needs a key')) return !config.compact;
  const batchBytes = Number(/^the batch has (\d+) bytes, and max\.message\.bytes/.exec(reason ?? '')?.[1]);
  return error === 'MESSAGE_TOO_LARGE' && batchBytes <= config.maxMessageBytes;
}

export function* refusedWrites(evidence: Sources): Generator<Finding> {
  let hasRecovered;
  for (const entry of errorsOf(evidence)) {
    const { api, error, reason, clientId, topics } = entry;
    // A client asks for a topic's leader before it writes, so with an illegal name it never sends a Produce.
    if (api === 'Metadata' && error === 'INVALID_TOPIC_EXCEPTION' && !isOwnCommand(clientId))
      yield refusal('write-refused', entry, "Correct the topic's name.");
    if (api !== 'Produce' || isAllowedNow(entry, evidence.view)) continue;
    const retriableFix = RETRIABLE_WRITE_ERRORS[error!];
    const fix = reason?.includes('needs a key')
      ? 'Give each record a key, or set cleanup.policy to delete.'
      : (FINAL_WRITE_ERRORS[error!] ?? retriableFix);
    const endsWithWrite = retriableFix !== undefined || fix === GRANT_ACL;
    if (!fix || (endsWithWrite && (hasRecovered ??= recoveryTest(evidence))(entry))) continue;
    const client = clientId ? `client ${quote(clientId)}` : 'a client';
    const cause = reason?.replace(
      /^the batch was refused, first for record (\d+): (.)/,
      (_, index: string, letter: string) => `at record ${index} of the batch, ${letter.toLowerCase()}`,
    );
    const seen = `The broker refused a write of ${client} to ${topicList(topics)} with ${error}: ${cause}.`;
    yield refusal('write-refused', entry, fix, seen);
  }
}

export function* deniedRequests(evidence: Sources): Generator<Finding> {
  for (const entry of errorsOf(evidence))
    if (entry.error!.endsWith('_AUTHORIZATION_FAILED') && ESSENTIAL_REQUEST.test(entry.api ?? ''))
      yield refusal('not-authorized', entry, GRANT_ACL);
}

/** A TLS handshake begins with the bytes 0x16 0x03, which a listener without TLS takes for the size of a request. */
function isTlsGreeting({ error, reason }: ActivityEntry): boolean {
  const declaredBytes = Number(/^a frame declares (\d+) bytes/.exec(reason ?? '')?.[1]);
  return error === 'REQUEST_TOO_LARGE' && declaredBytes >>> 16 === 0x1603;
}

/** Whether a handshake was cut off because its client exited, as the client's working connections then show. */
function isCutOffByExit(
  { reason, connectionId, time }: ActivityEntry,
  all: ConnectionDescription[],
): boolean {
  if (!reason?.startsWith('the client left')) return false;
  const failed = all.find(({ id }) => id === connectionId);
  return (
    !failed ||
    all.some(
      ({ listener, address, error, openedAt, closedAt }) =>
        error === null &&
        listener === failed.listener &&
        address === failed.address &&
        openedAt <= time &&
        closedAt !== null &&
        Math.abs(closedAt - time) < EXIT_MS,
    )
  );
}

function loginFix({ error, kind, reason }: ActivityEntry): string {
  if (error === 'TLS_HANDSHAKE_FAILED') return "Make the client's TLS settings match the listener's.";
  if (error === 'UNSUPPORTED_SASL_MECHANISM') return "Set the client's sasl.mechanism to one of those.";
  if (kind === 'request') return "Remove the client's SASL settings, or connect to a listener with SASL.";
  return reason?.startsWith('the login')
    ? "Correct the client's credentials, or add its user to the broker."
    : "Set the client's security.protocol, sasl.mechanism and credentials for this listener.";
}

export function* refusedLogins(evidence: Sources): Generator<Finding> {
  let connections;
  for (const entry of errorsOf(evidence)) {
    if (isTlsGreeting(entry)) {
      const fix = "Turn the client's TLS off, or connect to a listener with TLS.";
      yield refusal('login-refused', entry, fix, 'A client began a TLS handshake on a listener without TLS.');
    } else if (/SASL|^TLS_/.test(entry.error!)) {
      if (isCutOffByExit(entry, (connections ??= evidence.activity.connections()))) continue;
      yield refusal('login-refused', entry, loginFix(entry));
    }
  }
}

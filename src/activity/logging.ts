/** Writes the activity to the broker's log: a line for each rare event, and with `--trace` a line for each request. */
import type { Clock } from '../host/clock.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import type { Activity } from './activity.ts';
import type { StoredEntry } from './entry.ts';

const MAX_LOGGED_TOPICS = 10;

const DEBUG_MESSAGES: Partial<Record<StoredEntry['kind'], string>> = {
  connection: 'A connection closed',
  share: 'A share group archived records',
};

/** Returns the fields of an entry's log line, without those that do not apply. */
function logFields(entry: StoredEntry): object {
  const { client, topics, count, duplicates } = entry;
  const isOneTopic = topics.length === 1;
  const fields = {
    clientId: client.clientId,
    by: client.source === 'client' ? null : client.source,
    principal: client.principal === 'User:ANONYMOUS' ? null : client.principal,
    topic: isOneTopic ? topics[0] : null,
    topics: topics.length > 1 ? topics.slice(0, MAX_LOGGED_TOPICS) : null,
    moreTopics: topics.length > MAX_LOGGED_TOPICS ? topics.length - MAX_LOGGED_TOPICS : null,
    group: entry.group,
    records: entry.records < 0 ? null : entry.records,
    bytes: entry.bytes < 0 ? null : entry.bytes,
    duplicates: duplicates > 0 ? duplicates : null,
    // The command line's logger treats a field named `error` as an exception.
    errorName: entry.error,
    reason: entry.reason,
    isInjected: entry.isInjected || null,
    count: count > 1 ? count : null,
    detail: entry.kind === 'rebalance' || entry.kind === 'share' ? entry.text : null,
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}

function requestFields(entry: StoredEntry): object {
  const { client, version, durationMs } = entry;
  return {
    ...logFields(entry),
    ...(version >= 0 && { version }),
    ...(durationMs >= 0 && { ms: Math.round(durationMs * 10) / 10 }),
    ...(client.connectionId !== null && { connection: client.connectionId }),
    node: client.nodeId,
  };
}

/** An error that repeats is logged the 1st, 10th, 100th… time. */
const isPowerOfTen = (count: number): boolean => /^10*$/.test(String(count));

/** Logs rare events and refusals at info level, and the other entries at debug level. */
export function logActivity(activity: Activity, logger: Logger, clock: Clock): void {
  if (logger === silentLogger) return;
  const throttled = throttledLogger(logger, clock, 'info');
  activity.log.subscribe((entry) => {
    if (entry.headline !== null) return throttled.info(logFields(entry), entry.headline);
    if (entry.isLogged || activity.isTraced) return;
    if (entry.error !== null && !entry.isRoutine && isPowerOfTen(entry.count))
      return throttled.info({ api: entry.api, ...logFields(entry) }, 'Refused a request');
    // Without this check, every request would pay for the fields of a line that is not printed.
    if (logger.isLevelEnabled?.('debug') !== false)
      logger.debug(requestFields(entry), entry.api ?? DEBUG_MESSAGES[entry.kind] ?? 'A rebalance goes on');
  });
}

/** Logs each request of a client in one line at info level, including idle polling. The message is the API's name. */
export function traceRequests(activity: Activity, logger: Logger): void {
  activity.trace((entry) => logger.info(requestFields(entry), entry.api!));
}

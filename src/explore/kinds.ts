/** The kinds of faults, and the requests at which each is tried. `strikes.ts` makes them happen. */

/**
 * The faults for each request, with those that find the most mistakes first. A request that is not listed is no fault
 * point. Faults in Metadata, JoinGroup or heartbeats would test the client library, which hides them from the app.
 */
export const KINDS_BY_API = {
  Produce: [
    'lost-reply',
    'lost-request',
    'slow',
    'error',
    'error-after-write',
    'crash',
    'leader-move',
    'lost-write',
  ],
  OffsetCommit: ['rebalance', 'lost-request', 'lost-reply', 'slow', 'error', 'crash', 'coordinator-move'],
  TxnOffsetCommit: ['rebalance', 'lost-reply', 'error', 'coordinator-move'],
  EndTxn: ['fence', 'lost-reply', 'lost-request', 'slow', 'error', 'crash', 'coordinator-move'],
  AddPartitionsToTxn: ['lost-reply'],
  OffsetFetch: ['late-join'],
  Fetch: ['lost-reply', 'leader-move'],
  ShareGroupHeartbeat: ['late-join'],
  ShareFetch: ['lost-request', 'lost-reply', 'crash'],
  ShareAcknowledge: ['lost-request', 'lost-reply', 'crash'],
  CreateTopics: ['lost-reply'],
  CreatePartitions: ['lost-reply'],
  DeleteTopics: ['lost-reply'],
} as const;

export type PointApi = keyof typeof KINDS_BY_API;
export type FaultKind = (typeof KINDS_BY_API)[PointApi][number];

export const isPointApi = (api: string): api is PointApi => Object.hasOwn(KINDS_BY_API, api);

/** These faults are tried at the second and the last of a series of alike requests too. The others, only at the first. */
export function isTriedAgain(kind: FaultKind, api: PointApi): boolean {
  if (api === 'Produce' || api === 'EndTxn') return ['lost-reply', 'fence', 'lost-write'].includes(kind);
  return ['rebalance', 'lost-request', 'late-join'].includes(kind);
}

export const SLOW_MS = 300;

/** The errors that a cluster gives while an ISR is too small for a moment. They leave no state behind. */
export const retriableError = (api: PointApi): 'NOT_ENOUGH_REPLICAS' | 'COORDINATOR_NOT_AVAILABLE' =>
  api === 'Produce' ? 'NOT_ENOUGH_REPLICAS' : 'COORDINATOR_NOT_AVAILABLE';

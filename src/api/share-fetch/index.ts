import { type Guarded, guarded, IN_HANDLER } from '../guards/guard.ts';
import { shareAcknowledge } from './share-acknowledge.ts';
import { shareFetch } from './share-fetch.ts';

/** These two authorize by themselves, because a share session holds partitions that a request does not name. */
export const shareFetchHandlers: readonly Guarded[] = [
  guarded(shareFetch, IN_HANDLER),
  guarded(shareAcknowledge, IN_HANDLER),
];

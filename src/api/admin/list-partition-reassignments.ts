import { ListPartitionReassignments } from '../../protocol/messages/list-partition-reassignments.ts';
import { handler } from '../handler.ts';

/**
 * ListPartitionReassignments v0, which Kafka's topic tool asks before it describes. With one broker no replica has
 * anywhere to move, and a start ends the moves in a directory that came from a cluster. Unknown names are no error.
 */
export const listPartitionReassignments = handler(ListPartitionReassignments, () => ({ errorMessage: null }));

import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { groupPartitionsByTopic } from '../../coordinator/transaction/metadata.ts';
import { addPartitionsTransition } from '../../coordinator/transaction/transitions.ts';
import { AddOffsetsToTxn } from '../../protocol/messages/add-offsets-to-txn.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { handler } from '../handler.ts';
import { downgradeFencedError } from './fenced.ts';

/** AddOffsetsToTxn v0-4. It adds the group's partition of `__consumer_offsets`, even before that topic exists. */
export const addOffsetsToTxn = handler(AddOffsetsToTxn, async (request, { node, version }) => {
  const count =
    node.image.topic(OFFSETS_TOPIC)?.partitions.length ?? node.config.get('offsets.topic.num.partitions');
  const partitions = groupPartitionsByTopic([
    [OFFSETS_TOPIC, [coordinatorPartitionFor(request.groupId, count)]],
  ]);
  const { errorCode } = await node.transactions.runTransition(
    request.transactionalId,
    addPartitionsTransition(request, partitions, 0),
  );
  return { errorCode: downgradeFencedError(errorCode, version >= 2) };
});

/**
 * Confluent's registry assumes that it is the only writer of `_schemas`, and appends without a condition. While it runs
 * on the same topic, it may have chosen an id or a version whose record is not in the log yet.
 *
 * So beside it, each new version gets an id of its own, far above the highest:
 *
 * - If Ottla took an id that Confluent's registry has chosen, that registry would remove its own record and still answer
 *   its client with the id, which then names another schema.
 * - If that registry overwrites a version of Ottla's, it serves its own schema under that version's id too, and removes
 *   each later record of the id. So no other version may share the id. store.ts then registers the schema again.
 */
import type { View } from '../cluster/view.ts';
import { asKafkaError } from '../protocol/errors.ts';
import { ListGroups } from '../protocol/messages/list-groups.ts';

/** Confluent's registry chooses one id for each request in progress, and by default has 200 threads for those. */
export const ID_STEP_BESIDE_CONFLUENT = 1000;

/** The instances of Confluent's registry elect their writer in a group of this type. */
const isRegistryGroup = (protocolType: string | null | undefined, state: string | undefined): boolean =>
  protocolType === 'sr' && state !== 'Empty';

function coordinatesRegistryGroup({ nodes }: View): boolean {
  return nodes.some(({ groups }) =>
    groups.groupIds().some((id) => {
      const group = groups.stateMachineFor(id)?.get(id);
      return isRegistryGroup(group?.protocolType, group?.state);
    }),
  );
}

const nodeUnderQuorum = ({ nodes }: View): View['nodes'][number] | undefined =>
  nodes.find(({ config }) => config.form === 'quorum');

/** Whether a registry in another process, Confluent's or Ottla's, may be writing to the topic. */
export const mayHaveOtherWriters = (view: View): boolean =>
  nodeUnderQuorum(view) !== undefined || coordinatesRegistryGroup(view);

/** Under Kafka's controllers, any broker may coordinate the group. A broker that cannot tell counts as a yes. */
export async function mayConfluentBeRunning(view: View): Promise<boolean> {
  const node = nodeUnderQuorum(view);
  if (!node) return coordinatesRegistryGroup(view);
  const answers = view.image.liveBrokers().map(async ({ brokerId }) => {
    const response = await node
      .channelTo(brokerId)
      ?.call(ListGroups, {})
      .catch((error: unknown) => ({ errorCode: asKafkaError(error).code, groups: [] }));
    return (
      response?.errorCode !== 0 ||
      response.groups.some(({ protocolType, groupState }) => isRegistryGroup(protocolType, groupState))
    );
  });
  return (await Promise.all(answers)).includes(true);
}

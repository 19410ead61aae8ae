/** `kafka-consumer-groups --list`. */
import { listGroups } from '../../admin/remote/groups.ts';
import { Admin } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError } from './tool.ts';

export const consumerGroups: Tool = async (args, streams) => {
  if (args.some((arg) => /^--(describe|delete|reset-offsets)/.test(arg)))
    throw new ToolError("In Ottla's image, the only action is --list; for the others, use ottla groups.");
  const options = new Options(args, { switches: ['list'], valued: CONNECTION_OPTIONS });
  options.required('list');
  const admin = new Admin(options, streams);
  for (const { group } of await admin.call('listGroups', (_, cluster) =>
    listGroups(cluster, isConsumerGroup),
  ))
    streams.print(group);
};

/** Groups of Connect workers, share groups and Streams groups are left out. A group that only commits has no protocol. */
function isConsumerGroup({ protocolType }: { protocolType: string }): boolean {
  return protocolType === 'consumer' || protocolType === '';
}

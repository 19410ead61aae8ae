/** `kafka-cluster cluster-id` and `kafka-storage random-uuid`. */
import { realRandom } from '../../host/random.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import { randomUuid } from '../../protocol/uuid.ts';
import { Admin } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError, USE_KAFKAS_TOOL } from './tool.ts';

export const clusterId: Tool = async ([command, ...args], streams) => {
  if (command !== 'cluster-id')
    throw new ToolError(`In Ottla's image, the only command is cluster-id; for another, ${USE_KAFKAS_TOOL}.`);
  const options = new Options(args, {
    valued: CONNECTION_OPTIONS,
    aliases: { b: 'bootstrap-server', c: 'command-config', config: 'command-config' },
  });
  const admin = new Admin(options, streams);
  const metadata = await admin.call('listNodes', (broker) => broker.call(Metadata, { topics: [] }));
  streams.print(`Cluster ID: ${metadata.clusterId}`);
};

export const randomId: Tool = async ([command], { print }) => {
  if (command !== 'random-uuid')
    throw new ToolError(
      "In Ottla's image, the only command is random-uuid; leave out this step, because the broker formats its own directory, with the id in CLUSTER_ID.",
    );
  print(randomUuid(realRandom));
};

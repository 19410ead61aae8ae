import type { Command } from 'commander';
import { ADMIN_CLIENT_ID } from '../../client/client-ids.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import type { Output, Streams } from '../../host/output.ts';
import type { ClientFlags } from './flags.ts';

/** The connection, the streams and the flags that a client command runs with. */
export interface Session<Flags = unknown> {
  readonly cluster: ClusterClient;
  readonly output: Output;
  readonly stdin: Streams['stdin'];
  readonly flags: Flags & ClientFlags;
}

/**
 * Returns a Commander action that connects to the cluster, and then runs the function that `load` returns
 * with the command's first argument. The client and that function are imported only then, so that they do not
 * slow a broker's start.
 */
export function clientAction<Flags, Argument>(
  streams: Streams,
  load: () => Promise<(session: Session<Flags>, argument: Argument) => Promise<void>>,
  clientId?: string,
): (this: Command, argument: Argument) => Promise<void> {
  return async function (argument) {
    const { Output } = await import('../../host/output.ts');
    const { withCluster } = await import('./connect.ts');
    const work = await load();
    const flags = this.optsWithGlobals() as Flags & ClientFlags;
    const output = new Output(streams);
    try {
      await withCluster(
        this,
        (cluster) => work({ cluster, output, stdin: streams.stdin, flags }, argument),
        clientId,
      );
    } finally {
      await output.flush();
    }
  };
}

/** Returns a `clientAction` for a command that inspects or administers, so that the broker does not take it for an app. */
export const adminAction: typeof clientAction = (streams, load) =>
  clientAction(streams, load, ADMIN_CLIENT_ID);

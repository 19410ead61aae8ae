import type { Command } from 'commander';
import type { Cluster } from '../../client/cluster.ts';
import type { Output, Streams } from '../../host/output.ts';
import type { ClientFlags } from './flags.ts';

/** What a command works with. */
export interface Session<Flags = unknown> {
  readonly cluster: Cluster;
  readonly output: Output;
  readonly stdin: Streams['stdin'];
  readonly flags: Flags & ClientFlags;
}

/**
 * An action for Commander, which connects and then gives `work` the command's first argument. The client and the work
 * are loaded late, so that starting a broker does not pay for them.
 */
export function connected<Flags, Argument>(
  streams: Streams,
  load: () => Promise<(session: Session<Flags>, argument: Argument) => Promise<void>>,
): (this: Command, argument: Argument) => Promise<void> {
  return async function (argument) {
    const { Cluster } = await import('../../client/cluster.ts');
    const { Output } = await import('../../host/output.ts');
    const { destinationOf } = await import('./destination.ts');
    const work = await load();
    const flags = this.optsWithGlobals() as Flags & ClientFlags;
    const output = new Output(streams);
    const { seeds, security } = destinationOf(
      flags,
      this.getOptionValueSourceWithGlobals('bootstrapServer') === 'cli',
    );
    const cluster = await Cluster.connect(seeds, security);
    try {
      await work({ cluster, output, stdin: streams.stdin, flags }, argument);
    } finally {
      cluster.close();
      await output.flush();
    }
  };
}

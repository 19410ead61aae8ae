import type { Command } from 'commander';
import { ClusterClient } from '../../client/cluster-client.ts';
import { ClientError } from '../../client/errors.ts';
import { withAdvice } from './advice.ts';
import { resolveConnectionSettings } from './connection-settings.ts';
import { BOOTSTRAP_VARIABLE, type ClientFlags, parseAddresses } from './flags.ts';

export const hasBootstrapFlag = (command: Command): boolean =>
  command.getOptionValueSourceWithGlobals('bootstrapServer') === 'cli';

/**
 * Runs `work` with a connection to the cluster that the command names, and adds advice to the client's errors. The
 * variable only replaces the default of `-b`, so the login in a `--command-config` file goes to that file's brokers.
 */
export async function withCluster<T>(
  command: Command,
  work: (cluster: ClusterClient) => Promise<T>,
  clientId?: string,
): Promise<T> {
  const flags = command.optsWithGlobals<ClientFlags>();
  const variable = hasBootstrapFlag(command) ? undefined : process.env[BOOTSTRAP_VARIABLE]?.trim();
  const fromVariable = variable ? parseAddresses(BOOTSTRAP_VARIABLE, variable) : undefined;
  let cluster: ClusterClient | undefined;
  let isVariableUsed = false;
  try {
    const bootstrapServer = fromVariable ?? flags.bootstrapServer;
    const settings = resolveConnectionSettings({ ...flags, bootstrapServer }, hasBootstrapFlag(command));
    isVariableUsed = settings.bootstrapServers === fromVariable;
    cluster = await ClusterClient.connect(settings.bootstrapServers, settings.security, clientId);
    return await work(cluster);
  } catch (error) {
    // A variable that was set long ago is easy to forget.
    if (isVariableUsed && !cluster && error instanceof ClientError)
      throw withAdvice(
        new ClientError(error.kind, `${error.problem} (the address is from ${BOOTSTRAP_VARIABLE})`),
      );
    throw withAdvice(error);
  } finally {
    cluster?.close();
  }
}

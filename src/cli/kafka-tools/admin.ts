/** Connects a tool to the cluster, and waits for the cluster as Kafka's admin client does. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterClient } from '../../client/cluster-client.ts';
import type { Address, Connection } from '../../client/connection.ts';
import { ConnectionError, ResponseError, throwIfError } from '../../client/errors.ts';
import type { ClientSecurity } from '../../client/security.ts';
import { parseProperties } from '../../config/properties.ts';
import { readStoreFile } from '../../config/security/store-sources.ts';
import { escapeControls } from '../../host/wording.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { resolveConnectionSettings } from '../client/connection-settings.ts';
import { MAX_INT32, parseAddresses, wholeNumberParser } from '../client/flags.ts';
import type { Options } from './options.ts';
import { ToolError, type ToolStreams } from './tool.ts';

const DEFAULT_API_TIMEOUT_MS = '60000';
const RETRY_BACKOFF_MS = 100;

/** The cluster did not answer a call before the tool's timeout. */
export class CallTimeoutError extends ToolError {}

/** The cluster answered, but is not yet as the tool needs it. `Admin.call` tries again. */
export class NotReadyError extends ToolError {}

function isRetriable(error: unknown): error is Error {
  if (error instanceof ResponseError) return error.isRetriable;
  return error instanceof ConnectionError || error instanceof NotReadyError;
}

/** As in Kafka's client, a listener's name before an address is ignored, and a blank host is this machine. */
function parseBootstrapServers(text: string): Address[] {
  const entries = text.split(/[\s,]+/).filter(Boolean);
  const withoutPort = entries.find((entry) => !/:\d+$/.test(entry));
  if (withoutPort) throw new ToolError(`Invalid url in bootstrap.servers: ${withoutPort}; write host:port.`);
  const addresses = entries.map((entry) => entry.replace(/^[\w.-]*:\/\//, '').replace(/^:/, 'localhost:'));
  return parseAddresses('--bootstrap-server', addresses.join(','));
}

/** Throws the broker's own message for an error, since that is what Kafka's tools print. */
export function requireSuccess(
  action: string,
  result: { errorCode: number; errorMessage?: string | null },
): void {
  const { errorCode, errorMessage } = result;
  const isPassing =
    errorCode === ErrorCode.NOT_CONTROLLER || errorCode === ErrorCode.THROTTLING_QUOTA_EXCEEDED;
  if (errorCode === ErrorCode.NONE || isPassing) return throwIfError(action, result);
  throw new ToolError(errorMessage || new ResponseError(action, errorCode).message);
}

export class Admin {
  /** The contents of the file that `--command-config` names. */
  readonly properties: ReadonlyMap<string, string>;
  /** How long one call is retried. */
  timeoutMs: number;
  readonly #bootstrapServers: readonly Address[];
  readonly #security: ClientSecurity;
  readonly #stderr: ToolStreams['stderr'];
  #cluster: ClusterClient | undefined;

  constructor(options: Options, { stderr }: ToolStreams) {
    const [servers, commandConfig] = [options.text('bootstrap-server'), options.text('command-config')];
    this.properties =
      commandConfig === undefined
        ? new Map()
        : parseProperties(readStoreFile({ text: commandConfig, label: '--command-config' }));
    const addresses = servers ?? this.properties.get('bootstrap.servers');
    if (addresses === undefined) throw new ToolError('--bootstrap-server must be specified');
    this.#bootstrapServers = parseBootstrapServers(addresses);
    this.#security = resolveConnectionSettings(
      { bootstrapServer: [], commandConfig },
      true,
      process.env,
    ).security;
    const timeout = this.properties.get('default.api.timeout.ms') ?? DEFAULT_API_TIMEOUT_MS;
    this.timeoutMs = wholeNumberParser('default.api.timeout.ms', 0, MAX_INT32)(timeout.trim());
    this.#stderr = stderr;
  }

  /** Connects without retrying. */
  async connect(): Promise<ClusterClient> {
    return (this.#cluster ??= await ClusterClient.connect(this.#bootstrapServers, this.#security));
  }

  /**
   * Repeats `work` until the cluster answers it or the timeout passes, because an init step often starts before the
   * broker does. `work` gets a broker at its advertised address, so a wrong `advertised.listeners` fails as it does
   * with Kafka's tools. `name` is the call's name in Kafka's admin client.
   */
  async call<T>(name: string, work: (broker: Connection, cluster: ClusterClient) => Promise<T>): Promise<T> {
    const deadline = AbortSignal.timeout(this.timeoutMs);
    const timedOut = new Promise<never>((_, reject) => {
      const message = `Timed out waiting for a node assignment. Call: ${name}`;
      deadline.addEventListener('abort', () => reject(new CallTimeoutError(message)));
    });
    const attempt = async (): Promise<T> => {
      const cluster = await this.connect();
      return work(await cluster.controller(), cluster);
    };
    for (let reported = ''; ; await Promise.race([sleep(RETRY_BACKOFF_MS), timedOut])) {
      try {
        return await Promise.race([attempt(), timedOut]);
      } catch (error) {
        if (!isRetriable(error)) throw error;
        if (error.message !== reported)
          this.#stderr.write(`WARN ${escapeControls(error.message)} Retrying.\n`);
        reported = error.message;
      }
    }
  }
}

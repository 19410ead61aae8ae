/** Starts a broker or a local cluster together with its HTTP servers. The library and the command line share this order. */
import type { HttpSettings } from '../config/http.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { ApiContext } from './api/router.ts';
import { ApiServer } from './server.ts';

export interface Served extends ApiContext {
  readonly kit: ApiContext['kit'] & { readonly registryUrl: string };
  /** This is undefined if HTTP is off, or if nobody asked for it and no port could be bound. */
  readonly server: ApiServer | undefined;
  /** The server on the registry's own port, if the user has asked for one. */
  readonly registryServer: ApiServer | undefined;
}

/** Listens on the preferred port, or else on a free one. */
async function listenAnywhere(settings: HttpSettings, logger: Logger): Promise<ApiServer | undefined> {
  try {
    return await ApiServer.listen(settings, logger);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (settings.port !== 0) return listenAnywhere({ ...settings, port: 0 }, logger);
    if (settings.isRequested) throw error;
    logger.warn({ problem: error.message }, 'Running without the HTTP API');
    return undefined;
  }
}

/**
 * A port that the user has named is bound before the broker starts, so that a port in use fails the start before
 * anything is written. Any other port is bound afterwards, so that it cannot be one that the broker needs. The returned
 * kit has the `url` and the `registryUrl`, and its `close` closes the servers too.
 */
export async function startWithHttp(
  settings: HttpSettings | undefined,
  logger: Logger,
  start: () => Promise<ApiContext>,
  registryPort?: HttpSettings,
): Promise<Served> {
  let server: ApiServer | undefined;
  let registryServer: ApiServer | undefined;
  let context: ApiContext | undefined;
  async function close(): Promise<void> {
    await Promise.all([server?.close(), registryServer?.close()]);
    await context?.kit.close();
  }
  try {
    if (settings?.isPortRequired) server = await ApiServer.listen(settings, logger);
    if (registryPort?.isPortRequired) registryServer = await ApiServer.listen(registryPort, logger);
    context = await start();
    if (registryPort) registryServer ??= await ApiServer.listen(registryPort, logger);
    if (settings) server ??= await listenAnywhere(settings, logger);
  } catch (error) {
    await Promise.allSettled([close()]);
    throw error;
  }
  server?.serve(context);
  registryServer?.serve(context, server);
  const addresses = { url: server?.link ?? '', registryUrl: (registryServer ?? server)?.registryUrl ?? '' };
  const kit = { ...context.kit, ...addresses, close, [Symbol.asyncDispose]: close };
  return { ...context, kit, server, registryServer };
}

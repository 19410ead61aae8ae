/** Starts a broker or a local cluster together with its HTTP server. The library and the command line share this order. */
import type { HttpSettings } from '../config/http.ts';
import { UserError } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import type { ApiContext } from './api/router.ts';
import { ApiServer } from './server.ts';

/** Listens on the preferred port, or else on a free one. */
async function listenAnywhere(settings: HttpSettings, logger: Logger): Promise<ApiServer> {
  return ApiServer.listen(settings, logger).catch((error: unknown) => {
    if (settings.port === 0 || !(error instanceof UserError)) throw error;
    return ApiServer.listen({ ...settings, port: 0 }, logger);
  });
}

/**
 * A port that the user has named is bound before the broker starts, so that a port in use fails the start before
 * anything is written. Any other port is bound afterwards, so that it cannot be one that the broker needs.
 */
export async function startWithHttp(
  settings: HttpSettings,
  logger: Logger,
  start: () => Promise<ApiContext>,
): Promise<{ context: ApiContext; server: ApiServer }> {
  let server: ApiServer | undefined;
  let context: ApiContext | undefined;
  try {
    if (settings.isPortRequired) server = await ApiServer.listen(settings, logger);
    context = await start();
    server ??= await listenAnywhere(settings, logger);
    server.serve(context);
    return { context, server };
  } catch (error) {
    await Promise.allSettled([server?.close(), context?.kit.close()]);
    throw error;
  }
}

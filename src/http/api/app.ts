/**
 * Puts the API together on Hono. This file and all that it imports load at the first request.
 *
 * Hono's own adapter for Node is not used. It waits on the global `setTimeout`, which users' tests fake, and the limits
 * of `Exchange` would not apply to it.
 */
import { OpenAPIHono } from '@hono/zod-openapi';
import { listTopics } from '../../admin/local/topic-details.ts';
import { closestName, quote } from '../../host/wording.ts';
import { VERSION } from '../../host/version.ts';
import { HttpError } from '../errors.ts';
import type { Exchange } from '../exchange.ts';
import { type ApiContext, type Bindings, Router } from './router.ts';
import { AREAS } from './routes.ts';
import { createShared } from './shared.ts';

const OPENAPI_PATH = '/api/openapi.json';

type App = OpenAPIHono<{ Bindings: Bindings }>;

function describeApi(app: App): object {
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', {
    type: 'http',
    scheme: 'bearer',
    description:
      'A broker with a login, client certificates or an authorizer requires the token from its link.',
  });
  return app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: {
      title: 'Ottla',
      version: VERSION,
      description: 'Inspects and controls an Ottla broker or local cluster.',
    },
    security: [{}, { token: [] }],
  });
}

export function createApp(context: ApiContext, shared = createShared(context)): App {
  const app: App = new OpenAPIHono({ strict: false });
  for (const [tag, addRoutes] of Object.entries(AREAS)) addRoutes(new Router(app, tag), context, shared);
  let description: object | undefined;
  app.get(OPENAPI_PATH, (c) => c.json((description ??= describeApi(app))));
  // The server turns each error into a response.
  app.onError((error) => {
    throw error;
  });
  return app;
}

/** Returns the error for a request that matches no route. */
function noRouteError(app: App, method: string, path: string): HttpError {
  const methods = [...new Set(app.routes.map((route) => route.method))];
  const allowed = methods.filter(
    (each) => app.router.match(each, path.replace(/(?<=.)\/$/, ''))[0].length > 0,
  );
  if (allowed.length > 0) {
    const message = `${quote(path)} does not take ${method}; use ${allowed.join(' or ')}.`;
    return new HttpError(405, 'OTTLA_BAD_METHOD', message, { allow: allowed.join(', ') });
  }
  const paths = app.routes.map((route) => route.path);
  const suggestion =
    paths.find((each) => each === `/api${path}`) ??
    closestName(path, paths) ??
    (path.startsWith('/api/groups/') ? '/api/groups/describe?group=NAME' : undefined);
  const fix = suggestion === undefined ? `${OPENAPI_PATH} lists the routes.` : `did you mean ${suggestion}?`;
  return new HttpError(404, 'OTTLA_UNKNOWN_ROUTE', `There is no route ${quote(path)}; ${fix}`);
}

/**
 * Returns the function that answers a request. It rejects if the answer is an error. `countsAhead` begins the first count
 * of all records, which reads every batch header, and which the console's pages wait for.
 */
export function createApi(
  context: ApiContext,
  { countsAhead = false } = {},
): (exchange: Exchange, url: URL) => Promise<void> {
  const shared = createShared(context);
  const app = createApp(context, shared);
  // The request that needs a count reports whatever stops this one.
  if (countsAhead)
    shared
      .read()
      .then((reading) => listTopics(reading, false))
      .catch(() => {});
  app.notFound(({ req }) => {
    throw noRouteError(app, req.method, req.path);
  });
  return async (exchange, url) => {
    const { method = 'GET' } = exchange.request;
    // `Request` refuses this method with a TypeError.
    if (method === 'TRACE') throw noRouteError(app, method, url.pathname);
    const bindings: Bindings = { exchange };
    // Node leaves out the body of a response to HEAD.
    const response = await app.fetch(
      new Request(url, { method: method === 'HEAD' ? 'GET' : method }),
      bindings,
    );
    const headers = Object.fromEntries(response.headers);
    if (bindings.chunks && method !== 'HEAD')
      await exchange.stream(response.status, headers, bindings.chunks);
    else exchange.send(response.status, headers, new Uint8Array(await response.arrayBuffer()));
  };
}

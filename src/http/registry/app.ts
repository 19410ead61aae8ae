/**
 * Serves the REST API of Confluent Schema Registry. This file and all that it imports load at the first request.
 *
 * Of Hono, only the router is used. Its application class needs `Request` and `Response`, which take Node longer to load
 * than all of the registry, and which would read a subject named `%2E%2E` as a step up the path.
 */
import { TrieRouter } from 'hono/router/trie-router';
import type { Logger } from '../../host/logger.ts';
import { quote } from '../../host/wording.ts';
import { RegistryError } from '../../registry/errors.ts';
import { FieldError } from '../../registry/fields.ts';
import { contextNamed } from '../../registry/subject-names.ts';
import type { ServiceUnderTest } from '../../testing/service-under-test.ts';
import type { AccessRules } from '../access.ts';
import { HttpError } from '../errors.ts';
import { type Exchange, JSON_TYPE, REGISTRY_TYPE, registryErrorBody } from '../exchange.ts';
import { RegistryAccess } from './access.ts';
import { Call, PlainBody, type Route } from './call.ts';
import { GENERAL_ROUTES } from './general.ts';
import { SCHEMA_ROUTES } from './schemas.ts';
import { SETTING_ROUTES } from './settings.ts';
import { SUBJECT_ROUTES } from './subjects.ts';

export const ROUTES = { ...GENERAL_ROUTES, ...SUBJECT_ROUTES, ...SCHEMA_ROUTES, ...SETTING_ROUTES };

const RESPONSE_TYPES = [REGISTRY_TYPE, 'application/vnd.schemaregistry+json', JSON_TYPE];
const BODY_TYPES = [...RESPONSE_TYPES, 'application/octet-stream'];

const mediaType = (header: string): string => header.split(';', 1)[0]!.trim().toLowerCase();

/** Returns the type to answer in. Throws if the request's own type, or all that it accepts, are not JSON. */
function negotiate({ request: { headers } }: Exchange): string {
  const bodyType = mediaType(headers['content-type'] ?? '');
  if (bodyType !== '' && !BODY_TYPES.includes(bodyType))
    throw new HttpError(
      415,
      'OTTLA_BAD_REQUEST',
      `The Content-Type is ${quote(bodyType)}; use ${JSON_TYPE}.`,
    );
  const accepted = (headers.accept || '*/*').split(',').map(mediaType);
  const type = RESPONSE_TYPES.find((each) => accepted.includes(each));
  if (type ?? accepted.some((each) => ['*', '*/*', 'application/*'].includes(each)))
    return type ?? REGISTRY_TYPE;
  throw new HttpError(406, 'OTTLA_BAD_REQUEST', `The registry answers only in JSON; accept ${JSON_TYPE}.`);
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new RegistryError(
      'BAD_REQUEST',
      `${quote(segment)} in the path has a broken escape; write % as %25.`,
    );
  }
}

interface Match {
  readonly route: Route;
  readonly context: string | undefined;
  readonly params: Record<string, string>;
}

/** Every route is also served below `/contexts/CONTEXT`, so that a client's base URL can choose a context. */
function matchRoute(router: TrieRouter<Route>, method: string, fullPath: string): Match {
  // A base URL that ends with a slash gives an empty segment.
  const segments = fullPath.split('/').filter(Boolean);
  const [, contextName] = segments[0] === 'contexts' && segments.length > 2 ? segments.splice(0, 2) : [];
  const path = `/${segments.join('/')}`;
  const [route, params] = router.match(method === 'HEAD' ? 'GET' : method, path)[0][0] ?? [];
  if (route)
    return {
      route,
      context: contextName && contextNamed(decodeSegment(contextName)),
      params: Object.fromEntries(
        Object.entries(params!).map(([name, text]) => [name, decodeSegment(String(text))]),
      ),
    };
  const allow = ['GET', 'POST', 'PUT', 'DELETE']
    .filter((each) => router.match(each, path)[0].length > 0)
    .join(', ');
  if (allow)
    throw new HttpError(405, 'OTTLA_BAD_METHOD', `${quote(path)} does not take ${method}; use ${allow}.`, {
      allow,
    });
  const message = `The schema registry has no route ${quote(path)}; /subjects lists the subjects.`;
  throw new HttpError(404, 'OTTLA_UNKNOWN_ROUTE', message);
}

/** Returns the function that answers a request. `target` is the path and the query below the registry's root. */
export function createRegistryApi(
  underTest: ServiceUnderTest,
  rules: AccessRules,
  logger: Logger,
): (exchange: Exchange, target: string) => Promise<void> {
  const router = new TrieRouter<Route>();
  for (const [name, route] of Object.entries(ROUTES))
    router.add(...(name.split(' ') as [string, string]), route);
  const access = new RegistryAccess(underTest, rules, logger);
  const clusterId = (): Promise<string> => underTest.use((_, view) => view.forwardingNode.clusterId);

  return async (exchange, target) => {
    const [, path = '', search = ''] = /^([^?]*)\??(.*)$/s.exec(target)!;
    let type = REGISTRY_TYPE;
    try {
      const checkWrite = await access.admit(exchange.request);
      const { route, context, params } = matchRoute(router, exchange.request.method ?? 'GET', path);
      type = negotiate(exchange);
      const query = new URLSearchParams(search);
      const registry = await underTest.registry();
      const reply = await route(
        new Call({ registry, exchange, checkWrite, clusterId, context, params, query }),
      );
      const text = reply instanceof PlainBody ? reply.text : (JSON.stringify(reply) ?? '');
      exchange.send(reply === undefined ? 204 : 200, { 'content-type': type }, Buffer.from(text));
    } catch (thrown) {
      const error =
        thrown instanceof FieldError
          ? new RegistryError('BAD_REQUEST', `In the request, ${thrown.message}.`)
          : thrown;
      if (!(error instanceof RegistryError)) throw error;
      const status = Number(String(error.errorCode).slice(0, 3));
      exchange.sendError(status, { ...registryErrorBody(error.errorCode, error.message), type });
    }
  };
}

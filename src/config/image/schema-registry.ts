/**
 * Translates the variables of Confluent's Schema Registry image, which a compose file may move into the broker's service.
 * Clients' variables, such as SCHEMA_REGISTRY_URL, and those that Kubernetes sets for a service, are left alone.
 */
import { escapeControls, quote } from '../../host/wording.ts';
import { COMPATIBILITY_LEVELS } from '../../schemas/levels.ts';
import { badSetting } from '../errors.ts';
import type { Draft } from './draft.ts';

const PREFIX = 'SCHEMA_REGISTRY_';
const PORT_VARIABLE = 'OTTLA_REGISTRY_PORT';
const DEFAULT_LISTENER = 'http://0.0.0.0:8081';
/** Confluent's image requires one of these, so they show that the service is meant to be a registry. */
const SERVER_VARIABLE = /^SCHEMA_REGISTRY_(HOST_NAME|LISTENERS|KAFKASTORE_\w+)$/;
const FOREIGN_VARIABLE = /^SCHEMA_REGISTRY_(URLS?|HOST|PORT\w*|SERVICE_\w+)$/;

function readLevel(draft: Draft): void {
  // The second name is the newer one, and wins.
  for (const variable of [`${PREFIX}AVRO_COMPATIBILITY_LEVEL`, `${PREFIX}SCHEMA_COMPATIBILITY_LEVEL`]) {
    const text = draft.take(variable);
    if (text === undefined) continue;
    draft.input.defaultCompatibility = COMPATIBILITY_LEVELS.find((level) => level === text.toUpperCase());
    if (!draft.input.defaultCompatibility)
      throw badSetting(
        `${variable} cannot be ${quote(text)}; use one of ${COMPATIBILITY_LEVELS.join(', ')}.`,
      );
  }
}

/** Returns why the broker's registry would be more open than these variables ask, or would miss their schemas. */
function findObstacle(draft: Draft, port: string | undefined): string | undefined {
  if (port === undefined)
    return `${PREFIX}LISTENERS has no http://host:port, and Ottla's registry has no TLS`;
  if ((draft.read(`${PREFIX}AUTHENTICATION_METHOD`) ?? 'NONE').toUpperCase() !== 'NONE')
    return `${PREFIX}AUTHENTICATION_METHOD asks for logins, and Ottla's registry takes only those of the broker's users`;
  if ((draft.read(`${PREFIX}KAFKASTORE_TOPIC`) ?? '_schemas') !== '_schemas')
    return `${PREFIX}KAFKASTORE_TOPIC names another topic than _schemas, whose ids Ottla would give out again`;
  return undefined;
}

function readPort(draft: Draft): void {
  const listeners = draft.take(`${PREFIX}LISTENERS`) ?? DEFAULT_LISTENER;
  const port = /(?:^|,)\s*http:\/\/[^,]*:(\d+)\/?\s*(?:,|$)/i.exec(listeners)?.[1];
  const obstacle = findObstacle(draft, port);
  if (obstacle === undefined) draft.input.environment[PORT_VARIABLE] = port;
  else
    draft.warn(
      `The schema registry gets no port, because ${obstacle}; set ${PORT_VARIABLE} to open one anyway.`,
    );
}

export function readSchemaRegistryVariables(draft: Draft): void {
  readLevel(draft);
  if (!draft.variables.some((variable) => SERVER_VARIABLE.test(variable))) return;
  if (!draft.read(PORT_VARIABLE)) readPort(draft);
  const hosts = [draft.read('OTTLA_HTTP_ALLOW_HOST'), draft.take(`${PREFIX}HOST_NAME`)];
  draft.input.environment.OTTLA_HTTP_ALLOW_HOST = hosts.filter(Boolean).join();
  const unused = draft.variables.filter((each) => each.startsWith(PREFIX) && !FOREIGN_VARIABLE.test(each));
  if (unused.length > 0)
    draft.warn(
      `These variables have no effect on Ottla's schema registry: ${escapeControls(unused.join(', '))}.`,
    );
}

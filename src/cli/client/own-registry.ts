/** Finds the REST API of the registry inside the Ottla that a command is connected to. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { throwIfError } from '../../client/errors.ts';
import { formatAddress } from '../../config/listeners.ts';
import { UserError } from '../../host/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { INSTANCE_HEADER, REGISTRY_LOOKUP } from '../../protocol/http-lookup.ts';
import { FindCoordinator } from '../../protocol/messages/find-coordinator.ts';
import { RemoteRegistry } from '../../registry/remote.ts';
import { resolveConnectionSettings } from './connection-settings.ts';
import { type ClientFlags, readVariable, REGISTRY_LOGIN_VARIABLE, TOKEN_VARIABLE } from './flags.ts';
import { hostToDial, refuseCleartext } from './http-api.ts';

const NAME_IT = 'name the registry with --registry';

const notFound = (message: string): UserError => new UserError('OTTLA_UNREACHABLE', `${message}.`);

/** Returns a name for the secret, and the `name:password` that the broker's registry takes. */
function chooseLogin(flags: ClientFlags): [what: string, login: string] | undefined {
  const [given, token] = [readVariable(REGISTRY_LOGIN_VARIABLE), readVariable(TOKEN_VARIABLE)];
  const { login } = resolveConnectionSettings(flags, true).security;
  if (login && 'password' in login) return ['the password', `${login.user}:${login.password}`];
  if (token !== undefined) return [TOKEN_VARIABLE, `token:${token}`];
  return given === undefined ? undefined : [REGISTRY_LOGIN_VARIABLE, given];
}

export async function locateOwnRegistry(cluster: ClusterClient, flags: ClientFlags): Promise<RemoteRegistry> {
  const broker = await cluster.anyBroker();
  const found = await broker.call(FindCoordinator, REGISTRY_LOOKUP);
  const { address } = broker;
  if (found.errorCode === ErrorCode.INVALID_REQUEST)
    throw notFound(`${address} is Apache Kafka or an older Ottla, which has no registry inside; ${NAME_IT}`);
  throwIfError('find the schema registry', found);
  const [, instance, path] = /^(\w+)((?:\/\w+)?)$/.exec(found.errorMessage ?? '') ?? [];
  if (instance === undefined)
    throw notFound(
      `The broker at ${address} serves its registry on no port; start it with --registry-port 8081`,
    );
  const host = hostToDial(found.host, address);
  if (host === undefined)
    throw notFound(
      `The registry of ${address} listens only on that broker's machine; run this command there, or start the broker with --registry-port 8081`,
    );

  const base = `http://${formatAddress(host, found.port)}${path}`;
  const advice = {
    address: `if the broker is in a container, set OTTLA_REGISTRY_PORT there and publish that port, or ${NAME_IT}`,
    login: `log in with --user, or set ${TOKEN_VARIABLE} to the token from the broker's ready line`,
  };
  // If the broker runs in a container, the port that it names may belong to another registry on this machine.
  if ((await new RemoteRegistry({ base, advice }).header(INSTANCE_HEADER)) !== instance)
    throw notFound(`The broker names ${base} as its registry, but another server answers there; ${NAME_IT}`);
  const [what, login] = chooseLogin(flags) ?? [];
  if (what !== undefined) refuseCleartext(what, base, flags);
  return new RemoteRegistry({ base, login, advice });
}

/** Listens on a host that the user named, and explains a failure. Kafka listeners and HTTP servers share these rules. */
import { formatAddress } from '../config/listeners.ts';
import { boundAddress, LOCALHOST, type Server } from '../host/bind.ts';
import { isOutOfDescriptors, systemErrorCode, UserError } from '../host/errors.ts';
import type { Net } from '../host/net.ts';
import { quote } from '../host/wording.ts';

export interface ListenTarget {
  readonly host: string;
  /** The host to bind if `host` does not resolve. */
  readonly fallbackHost?: string;
  readonly port: number;
  /** How errors name a port other than a Kafka listener's: `{ name: 'metrics', flag: '--metrics-port' }`. */
  readonly service?: { readonly name: string; readonly flag: string; readonly hostFlag?: string };
}

const FIRST_UNPRIVILEGED_PORT = 1024;

function deniedPortFix(port: number, option: string, platform: NodeJS.Platform): string {
  // Windows has no privileged ports. Hyper-V, WSL and Docker reserve ranges of ports there, which change at each boot.
  if (platform === 'win32')
    return `Windows has reserved the port or another program holds it, so choose a ${option} outside the ranges that "netsh interface ipv4 show excludedportrange protocol=tcp" lists`;
  if (port > 0 && port < FIRST_UNPRIVILEGED_PORT) return `choose a ${option} above 1023`;
  return `a sandbox or a security policy such as SELinux forbids it, so allow it there, or choose another ${option}`;
}

/** Turns the system's error from a bind into a UserError that names the fix. Any other error is returned unchanged. */
export function listenError(
  error: unknown,
  { host, port, service }: ListenTarget,
  platform = process.platform,
): unknown {
  const code = systemErrorCode(error);
  if (code === undefined) return error;
  const where = formatAddress((error as { address?: string }).address ?? boundAddress(host), port);
  const option = service?.flag ?? 'port';
  if (code === 'EADDRINUSE') {
    const subject = service ? `The ${service.name} port` : 'Port';
    const fix = `stop the program that holds it, or choose another ${option} (0 picks a free one)`;
    return new UserError('OTTLA_PORT_IN_USE', `${subject} ${port} is in use at ${where}; ${fix}.`, {
      cause: error,
    });
  }
  let fix = `choose ${service ? (service.hostFlag ?? 'a --host') : 'an address'} that this machine has`;
  if (code === 'EACCES' || code === 'EPERM') fix = deniedPortFix(port, option, platform);
  else if (isOutOfDescriptors(error)) fix = 'raise the limit on open files (ulimit -n)';
  const action = service ? `serve ${service.name}` : 'listen';
  return new UserError('OTTLA_CANNOT_LISTEN', `Cannot ${action} on ${where} (${code}); ${fix}.`, {
    cause: error,
  });
}

/** `localhost` is not looked up. It always means both loopback addresses, whatever the hosts file says (RFC 6761). */
async function resolveHost(net: Net, host: string): Promise<string | undefined> {
  return host.toLowerCase() === LOCALHOST ? LOCALHOST : net.resolve(host);
}

/** Resolves the target's host, and calls `bind` with the result, which is `localhost` or an IP address. */
export async function listenOn(
  net: Net,
  target: ListenTarget,
  bind: (host: string) => Promise<Server>,
): Promise<Server> {
  const { fallbackHost } = target;
  const host =
    (await resolveHost(net, target.host)) ?? (fallbackHost && (await resolveHost(net, fallbackHost)));
  if (!host) {
    const problem = `The host ${quote(fallbackHost ?? target.host)} does not resolve`;
    throw new UserError('OTTLA_CANNOT_LISTEN', `${problem}; choose an address that this machine has.`);
  }
  try {
    return await bind(host);
  } catch (error) {
    throw listenError(error, { ...target, host });
  }
}

/** Kafka's StandardAuthorizer. A super user may do all. For others Deny wins, and then a rule must allow. */
import type { AuthorizerSettings } from '../config/security/authorizer.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import { type Acl, AclResource, type Acls, Pattern, Permission, WILDCARD } from '../metadata/acls.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { throttled } from '../network/throttled-logger.ts';
import { coversAddress, spelledOut } from './hosts.ts';
import { implies, Operation, type OperationName } from './operations.ts';

export type ResourceKind = keyof typeof AclResource;

const EVERY_USER = 'User:*';
const LONGEST_LOGGED_NAME = 300;

const REASONS = {
  denied: 'a Deny rule matches',
  notAllowed: 'no rule allows it',
  noRules: 'the resource has no rules, and allow.everyone.if.no.acl.found is off',
} as const;

type Client = Pick<Peer, 'principal' | 'remoteAddress'>;

/** What one principal may do from one host. It reads the rules at each question, so it is never out of date. */
export class Access {
  readonly #principal: string;
  readonly #host: string;
  readonly #acls: Acls;
  readonly #isOpenWithoutRules: boolean;
  readonly #logger: Logger;

  constructor(peer: Client, acls: Acls, isOpenWithoutRules: boolean, logger: Logger) {
    this.#principal = peer.principal;
    this.#host = spelledOut(peer.remoteAddress);
    this.#acls = acls;
    this.#isOpenWithoutRules = isOpenWithoutRules;
    this.#logger = logger;
  }

  /** For listings, and for a right that another can stand in for. It logs nothing. */
  has(operation: OperationName, kind: ResourceKind, name: string): boolean {
    return this.#objection(operation, kind, name) === undefined;
  }

  /** For what the client has asked for by name. A denial is logged. */
  permits(operation: OperationName, kind: ResourceKind, name: string): boolean {
    const reason = this.#objection(operation, kind, name);
    if (reason !== undefined) this.#log(operation, `${kind}:${name.slice(0, LONGEST_LOGGED_NAME)}`, reason);
    return reason === undefined;
  }

  /** Whether there is any name of a topic that it may write to. A denial is logged. */
  permitsSomeWrite(): boolean {
    // No rule has the empty name, so this asks about a topic that only wildcards cover.
    if (this.has('WRITE', 'TOPIC', '')) return true;
    for (const principal of [this.#principal, EVERY_USER]) {
      for (const { resourceType, resourceName, patternType } of this.#acls.of(principal)) {
        // A prefix stands for a longer name, which a literal Deny of the prefix itself does not reach.
        const name = patternType === Pattern.PREFIXED ? `${resourceName}\0` : resourceName;
        const isCandidate = resourceType === AclResource.TOPIC && name !== WILDCARD;
        if (isCandidate && this.has('WRITE', 'TOPIC', name)) return true;
      }
    }
    this.#log('WRITE', 'any TOPIC', REASONS.notAllowed);
    return false;
  }

  #objection(operation: OperationName, kind: ResourceKind, name: string): string | undefined {
    const patterns = this.#acls.covering(AclResource[kind], name);
    if (patterns.length === 0) return this.#isOpenWithoutRules ? undefined : REASONS.noRules;
    let isAllowed = false;
    for (const byPrincipal of patterns) {
      for (const principal of [this.#principal, EVERY_USER]) {
        for (const acl of byPrincipal.get(principal) ?? []) {
          if (!this.#applies(acl, operation)) continue;
          if (acl.permissionType !== Permission.ALLOW) return REASONS.denied;
          isAllowed = true;
        }
      }
    }
    return isAllowed ? undefined : REASONS.notAllowed;
  }

  #applies({ operation, permissionType, host }: Acl, wanted: OperationName): boolean {
    const isAboutIt =
      operation === Operation.ALL ||
      operation === Operation[wanted] ||
      (permissionType === Permission.ALLOW && implies(operation, wanted));
    return isAboutIt && coversAddress(host, this.#host);
  }

  #log(operation: OperationName, resource: string, reason: string): void {
    const fields = { principal: this.#principal, host: this.#host, resource, operation, reason };
    this.#logger.warn(fields, 'Denied a request');
  }
}

export class Authorizer {
  readonly #settings: AuthorizerSettings;
  readonly #acls: Acls;
  readonly #logger: Logger;

  constructor(settings: AuthorizerSettings, acls: Acls, logger: Logger) {
    this.#settings = settings;
    this.#acls = acls;
    this.#logger = logger;
  }

  /** Undefined for those who may do everything: super users, and the broker's own process. */
  accessOf(peer: Peer): Access | undefined {
    return isInProcess(peer) ? undefined : this.accessOfClient(peer);
  }

  /** For a client that need not have a Kafka connection, such as one of HTTP. Undefined for a super user. */
  accessOfClient(client: Client): Access | undefined {
    const { superUsers, isOpenWithoutRules } = this.#settings;
    if (superUsers.has(client.principal)) return undefined;
    return new Access(client, this.#acls, isOpenWithoutRules, this.#logger);
  }
}

export function authorizerOf(
  config: BrokerConfig,
  image: MetadataImage,
  logger: Logger,
  clock: Clock,
): Authorizer | undefined {
  return config.authorizer && new Authorizer(config.authorizer, image.acls, throttled(logger, clock));
}

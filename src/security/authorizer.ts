/**
 * ACL authorization, with the rules of Kafka's StandardAuthorizer (KIP-801). A super user may do everything. For any
 * other principal, a matching Deny ACL wins, and otherwise a matching Allow ACL is required. A resource without any ACL
 * is open only if `allow.everyone.if.no.acl.found` is set.
 */
import type { AuthorizerSettings } from '../config/security/authorizer.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import {
  type Acl,
  AclResourceType,
  type Acls,
  PatternType,
  AclPermissionType,
  WILDCARD,
} from '../metadata/acls.ts';
import type { MetadataImage } from '../metadata/image.ts';
import type { AclDenial, ConnectionEvents } from '../network/events.ts';
import { isInProcess, type Peer } from '../network/peer.ts';
import { throttledLogger } from '../network/throttled-logger.ts';
import { hostMatches, toJavaAddress } from './hosts.ts';
import { implies, Operation, type OperationName } from './operations.ts';

export type ResourceKind = keyof typeof AclResourceType;

const WILDCARD_PRINCIPAL = 'User:*';
const MAX_LOGGED_NAME_LENGTH = 300;

const REASONS = {
  denied: 'a Deny rule matches',
  notAllowed: 'no rule allows it',
  noRules: 'the resource has no rules, and allow.everyone.if.no.acl.found is off',
} as const;

type Client = Pick<Peer, 'principal' | 'remoteAddress'>;
type DenialListener = (denial: AclDenial) => void;

/** The ACL checks for one principal on one host. Each check reads the current ACLs, so nothing is cached. */
export class Access {
  readonly #principal: string;
  readonly #host: string;
  readonly #acls: Acls;
  readonly #isOpenWithoutRules: boolean;
  readonly #logger: Logger;
  readonly #onDenial: DenialListener | undefined;

  constructor(
    peer: Client,
    acls: Acls,
    allowEveryoneIfNoAclFound: boolean,
    logger: Logger,
    onDenial?: DenialListener,
  ) {
    this.#onDenial = onDenial;
    this.#principal = peer.principal;
    this.#host = toJavaAddress(peer.remoteAddress);
    this.#acls = acls;
    this.#isOpenWithoutRules = allowEveryoneIfNoAclFound;
    this.#logger = logger;
  }

  /** Checks an operation without logging a denial. Use it to filter a list, or when another ACL could also suffice. */
  isAllowed(operation: OperationName, kind: ResourceKind, name: string): boolean {
    return this.#denialReason(operation, kind, name) === undefined;
  }

  /** Checks an operation that the client has explicitly asked for, and logs a denial. */
  authorize(operation: OperationName, kind: ResourceKind, name: string): boolean {
    const reason = this.#denialReason(operation, kind, name);
    if (reason !== undefined) this.#report({ operation, kind, name, reason });
    return reason === undefined;
  }

  /**
   * Whether the client may write to at least one topic name, and may therefore use an idempotent producer. Logs a
   * denial.
   */
  authorizeAnyTopicWrite(): boolean {
    // No ACL has an empty name, so this checks a topic that only wildcard ACLs apply to.
    if (this.isAllowed('WRITE', 'TOPIC', '')) return true;
    for (const principal of [this.#principal, WILDCARD_PRINCIPAL]) {
      for (const { resourceType, resourceName, patternType } of this.#acls.forPrincipal(principal)) {
        // For a prefixed ACL, a name longer than the prefix is checked. A literal Deny ACL may match the prefix itself,
        // but the client could still write to longer names.
        const name = patternType === PatternType.PREFIXED ? `${resourceName}\0` : resourceName;
        const isCandidate = resourceType === AclResourceType.TOPIC && name !== WILDCARD;
        if (isCandidate && this.isAllowed('WRITE', 'TOPIC', name)) return true;
      }
    }
    this.#report({ operation: 'WRITE', kind: 'TOPIC', name: undefined, reason: REASONS.notAllowed });
    return false;
  }

  /** Returns why the operation is denied, or undefined if it is allowed. */
  #denialReason(operation: OperationName, kind: ResourceKind, name: string): string | undefined {
    const patterns = this.#acls.matchingResource(AclResourceType[kind], name);
    if (patterns.length === 0) return this.#isOpenWithoutRules ? undefined : REASONS.noRules;
    let isAllowed = false;
    for (const byPrincipal of patterns) {
      for (const principal of [this.#principal, WILDCARD_PRINCIPAL]) {
        for (const acl of byPrincipal.get(principal) ?? []) {
          if (!this.#applies(acl, operation)) continue;
          if (acl.permissionType !== AclPermissionType.ALLOW) return REASONS.denied;
          isAllowed = true;
        }
      }
    }
    return isAllowed ? undefined : REASONS.notAllowed;
  }

  #applies({ operation, permissionType, host }: Acl, wanted: OperationName): boolean {
    const matchesOperation =
      operation === Operation.ALL ||
      operation === Operation[wanted] ||
      (permissionType === AclPermissionType.ALLOW && implies(operation, wanted));
    return matchesOperation && hostMatches(host, this.#host);
  }

  #report(denial: AclDenial): void {
    const { operation, kind, name, reason } = denial;
    this.#onDenial?.(denial);
    const resource = name === undefined ? `any ${kind}` : `${kind}:${name.slice(0, MAX_LOGGED_NAME_LENGTH)}`;
    const fields = { principal: this.#principal, host: this.#host, resource, operation, reason };
    this.#logger.warn(fields, 'Denied a request');
  }
}

export class Authorizer {
  readonly #settings: AuthorizerSettings;
  readonly #acls: Acls;
  readonly #logger: Logger;
  readonly #events: ConnectionEvents | undefined;

  constructor(settings: AuthorizerSettings, acls: Acls, logger: Logger, events?: ConnectionEvents) {
    this.#events = events;
    this.#settings = settings;
    this.#acls = acls;
    this.#logger = logger;
  }

  /** Returns undefined if the peer may do everything, because it is a super user or the broker's own process. */
  accessFor(peer: Peer): Access | undefined {
    if (isInProcess(peer)) return undefined;
    return this.accessForClient(peer, (denial) => this.#events?.onAclDenial(peer, denial));
  }

  /** Returns the checks for any client, including an HTTP client. Returns undefined for a super user. */
  accessForClient(client: Client, onDenial?: DenialListener): Access | undefined {
    const { superUsers, allowEveryoneIfNoAclFound } = this.#settings;
    if (superUsers.has(client.principal)) return undefined;
    return new Access(client, this.#acls, allowEveryoneIfNoAclFound, this.#logger, onDenial);
  }
}

/** Returns undefined if no authorizer is configured. */
export function createAuthorizer(
  config: BrokerConfig,
  image: MetadataImage,
  logger: Logger,
  clock: Clock,
  events?: ConnectionEvents,
): Authorizer | undefined {
  return (
    config.authorizer && new Authorizer(config.authorizer, image.acls, throttledLogger(logger, clock), events)
  );
}

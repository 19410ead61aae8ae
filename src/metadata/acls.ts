import type { AccessControlEntryRecord } from '../protocol/messages/metadata-records.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { MetadataRecord } from './records.ts';

export type Acl = Readonly<AccessControlEntryRecord>;

/**
 * The wire codes of ACL resource types. The code 1 is ANY, as it is for pattern types, permission types and
 * operations.
 */
export const AclResourceType = {
  TOPIC: 2,
  GROUP: 3,
  CLUSTER: 4,
  TRANSACTIONAL_ID: 5,
  DELEGATION_TOKEN: 6,
  USER: 7,
} as const;
export const PatternType = { MATCH: 2, LITERAL: 3, PREFIXED: 4 } as const;
export const AclPermissionType = { DENY: 2, ALLOW: 3 } as const;
export const ANY = 1;

/** As a literal resource name, this matches every resource of the type. As a host, it matches every host. */
export const WILDCARD = '*';
export const CLUSTER_NAME = 'kafka-cluster';

/** The ACLs of one resource pattern, by principal. The map is never empty. */
export type AclsByPrincipal = ReadonlyMap<string, ReadonlySet<Acl>>;

const patternKey = (resourceType: number, patternType: number, name: string): string =>
  `${resourceType} ${patternType} ${name}`;

function addTo(sets: Map<string, Set<Acl>>, acl: Acl): Map<string, Set<Acl>> {
  return sets.set(acl.principal, (sets.get(acl.principal) ?? new Set<Acl>()).add(acl));
}

function removeFrom(sets: Map<string, Set<Acl>> | undefined, acl: Acl): void {
  const set = sets?.get(acl.principal);
  if (set?.delete(acl) && set.size === 0) sets?.delete(acl.principal);
}

/** The ACLs in the metadata log, indexed for the authorizer's lookups. */
export class Acls {
  readonly #byId = new Map<Uuid, Acl>();
  readonly #byPattern = new Map<string, Map<string, Set<Acl>>>();
  readonly #byPrincipal = new Map<string, Set<Acl>>();
  /**
   * The number of PREFIXED ACLs for each prefix length. A lookup tries only the prefixes of a name that have
   * one of these lengths.
   */
  readonly #prefixLengths = new Map<number, number>();
  #changeCount = 0;

  /**
   * Increases whenever an ACL is added or removed. A cached authorization result is valid while this count is
   * unchanged.
   */
  get changeCount(): number {
    return this.#changeCount;
  }

  all(): Iterable<Acl> {
    return this.#byId.values();
  }

  forPrincipal(principal: string): Iterable<Acl> {
    return this.#byPrincipal.get(principal) ?? [];
  }

  forPattern(resourceType: number, patternType: number, name: string): AclsByPrincipal | undefined {
    return this.#byPattern.get(patternKey(resourceType, patternType, name));
  }

  /**
   * Returns the ACLs of every pattern that matches this resource: its literal name, the wildcard, and its
   * prefixes.
   */
  matchingResource(resourceType: number, name: string): AclsByPrincipal[] {
    const found = [
      this.forPattern(resourceType, PatternType.LITERAL, name),
      this.forPattern(resourceType, PatternType.LITERAL, WILDCARD),
    ];
    for (const length of this.#prefixLengths.keys())
      if (length <= name.length)
        found.push(this.forPattern(resourceType, PatternType.PREFIXED, name.slice(0, length)));
    return found.filter((rules) => rules !== undefined);
  }

  add(acl: Acl): void {
    this.remove(acl.id);
    this.#byId.set(acl.id, acl);
    const key = patternKey(acl.resourceType, acl.patternType, acl.resourceName);
    this.#byPattern.set(key, addTo(this.#byPattern.get(key) ?? new Map<string, Set<Acl>>(), acl));
    addTo(this.#byPrincipal, acl);
    this.#countChange(acl, 1);
  }

  remove(id: Uuid): void {
    const acl = this.#byId.get(id);
    if (!acl) return;
    this.#byId.delete(id);
    const key = patternKey(acl.resourceType, acl.patternType, acl.resourceName);
    removeFrom(this.#byPattern.get(key), acl);
    if (this.#byPattern.get(key)?.size === 0) this.#byPattern.delete(key);
    removeFrom(this.#byPrincipal, acl);
    this.#countChange(acl, -1);
  }

  clear(): void {
    for (const id of this.#byId.keys()) this.remove(id);
  }

  *records(): Iterable<MetadataRecord> {
    for (const body of this.all()) yield { kind: 'AccessControlEntryRecord', body };
  }

  #countChange({ patternType, resourceName: { length } }: Acl, change: number): void {
    this.#changeCount++;
    if (patternType !== PatternType.PREFIXED) return;
    const count = (this.#prefixLengths.get(length) ?? 0) + change;
    if (count > 0) this.#prefixLengths.set(length, count);
    else this.#prefixLengths.delete(length);
  }
}

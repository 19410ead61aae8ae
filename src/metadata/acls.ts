import type { AccessControlEntryRecord } from '../protocol/messages/metadata-records.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { MetadataRecord } from './records.ts';

export type Acl = Readonly<AccessControlEntryRecord>;

/** The access rules of the metadata log. */
export class Acls {
  readonly #byId = new Map<Uuid, Acl>();

  all(): Iterable<Acl> {
    return this.#byId.values();
  }

  add(acl: Acl): void {
    this.#byId.set(acl.id, acl);
  }

  remove(id: Uuid): void {
    this.#byId.delete(id);
  }

  clear(): void {
    this.#byId.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const body of this.all()) yield { kind: 'AccessControlEntryRecord', body };
  }
}

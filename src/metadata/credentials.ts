import type { UserScramCredentialRecord } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export type Credential = Readonly<UserScramCredentialRecord>;

/** The SCRAM credentials in the metadata log. There is at most one credential for each user and mechanism. */
export class Credentials {
  readonly #byKey = new Map<string, Credential>();

  all(): Iterable<Credential> {
    return this.#byKey.values();
  }

  get(name: string, mechanism: number): Credential | undefined {
    return this.#byKey.get(`${mechanism}:${name}`);
  }

  set(credential: Credential): void {
    this.#byKey.set(`${credential.mechanism}:${credential.name}`, credential);
  }

  remove(name: string, mechanism: number): void {
    this.#byKey.delete(`${mechanism}:${name}`);
  }

  clear(): void {
    this.#byKey.clear();
  }

  *records(): Iterable<MetadataRecord> {
    for (const body of this.all()) yield { kind: 'UserScramCredentialRecord', body };
  }
}

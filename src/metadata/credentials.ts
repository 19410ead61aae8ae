import type { UserScramCredentialRecord } from '../protocol/messages/metadata-records.ts';
import type { MetadataRecord } from './records.ts';

export type ScramCredential = Readonly<UserScramCredentialRecord>;

/** The SCRAM credentials in the metadata log. There is at most one credential for each user and mechanism. */
export class ScramCredentials {
  readonly #byKey = new Map<string, ScramCredential>();

  all(): Iterable<ScramCredential> {
    return this.#byKey.values();
  }

  get(name: string, mechanism: number): ScramCredential | undefined {
    return this.#byKey.get(`${mechanism}:${name}`);
  }

  set(credential: ScramCredential): void {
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

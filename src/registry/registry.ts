/**
 * The schema registry of a broker or a local cluster. It keeps no state of its own: all that it knows is in the topic
 * `_schemas`. The rules are functions of a RegistryState, in the other files of this folder.
 */
import { type Logger, silentLogger } from '../host/logger.ts';
import type { CompatibilityLevel } from '../schemas/levels.ts';
import type { SchemaSource, SchemaText, SubjectVersion } from '../schemas/source.ts';
import { followAlias, sourceLookups } from './lookups.ts';
import { Proposals } from './proposals.ts';
import { decideRegistration } from './register.ts';
import { qualifiedReferences } from './state.ts';
import { type CurrentView, SchemaStore } from './store.ts';
import { canonicalSubject } from './subject-names.ts';

export class Registry implements SchemaSource {
  readonly store: SchemaStore;
  readonly proposals = new Proposals();
  readonly #lookups = sourceLookups(() => this.store.read());
  readonly byId = this.#lookups.byId;
  readonly byGuid = this.#lookups.byGuid;
  readonly version = this.#lookups.version;
  readonly subjects = this.#lookups.subjects;

  constructor(currentView: CurrentView, logger: Logger = silentLogger, defaultLevel?: CompatibilityLevel) {
    this.store = new SchemaStore(currentView, logger, defaultLevel);
  }

  async register(given: string, { type, text, references }: SchemaText): Promise<SubjectVersion> {
    const { subject, version, id, guid, content } = await this.store.write((state) =>
      decideRegistration(state, this, {
        subject: followAlias(state, canonicalSubject(given)),
        schemaType: type,
        schema: text,
        references:
          references.length > 0
            ? references.map(({ name, subject, version }) => ({ name, subject, version }))
            : undefined,
      }),
    );
    const stored = { type: content.schemaType, text: content.schema };
    return {
      subject,
      version,
      id,
      guid,
      ...stored,
      references: qualifiedReferences(subject, content.references),
    };
  }
}

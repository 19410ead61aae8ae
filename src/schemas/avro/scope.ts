/** The named types that a schema can use: its own, and those of the schemas that it refers to. */
import { closestName, quote } from '../../host/wording.ts';
import { isSameDefinition } from './print.ts';
import type { Place, Source } from './source.ts';
import { type NamedType, PRIMITIVES, qualify, type RecordType } from './types.ts';

interface EarlyUse {
  /** Stands for the type, and becomes it in place once the definition is read. */
  readonly placeholder: RecordType;
  readonly written: string;
  readonly place: Place;
}

export const NOTHING: ReadonlyMap<string, never> = new Map<string, never>();

function emptyRecord(fullName: string): RecordType {
  const parts = { doc: undefined, aliases: NOTHING, attributes: NOTHING, fields: NOTHING };
  return { kind: 'record', ...qualify(fullName, ''), ...parts, isError: false, requiredFieldCount: 0 };
}

export class Scope {
  /** The full names of the records whose fields are still being read. */
  readonly openRecords = new Set<string>();
  /** How often a name has been used before its definition. */
  earlyUseCount = 0;
  readonly #types = new Map<string, NamedType>();
  /** The names that have been used, and not yet defined. */
  readonly #earlyUses = new Map<string, EarlyUse>();

  /** A short name is looked for in the enclosing namespace, and then in the null namespace. It may be defined later. */
  use(written: string, namespace: string, place: Place): NamedType {
    const fullName = written.includes('.') || namespace === '' ? written : `${namespace}.${written}`;
    const known = this.#types.get(fullName) ?? this.#types.get(written);
    if (known) return known;
    this.earlyUseCount++;
    if (!this.#earlyUses.has(fullName))
      this.#earlyUses.set(fullName, { placeholder: emptyRecord(fullName), written, place });
    return this.#earlyUses.get(fullName)!.placeholder;
  }

  /** Returns the object that stands for the name from now on, which is an earlier one if the name was defined before. */
  define(type: NamedType): NamedType {
    const { fullName } = type;
    const placeholder = this.#earlyUses.get(fullName)?.placeholder;
    this.#earlyUses.delete(fullName);
    if (!this.#types.has(fullName))
      this.#types.set(fullName, placeholder ? Object.assign(placeholder, type) : type);
    return this.#types.get(fullName)!;
  }

  has(fullName: string): boolean {
    return this.#types.has(fullName);
  }

  isPlaceholder(type: NamedType): boolean {
    return this.#earlyUses.has(type.fullName);
  }

  /** Defines a complete type. Returns false if its name stands for a different one already. */
  adopt(type: NamedType): boolean {
    return isSameDefinition(this.define(type), type);
  }

  /** Throws SchemaError for the first name that was used and never defined. */
  checkDefined(source: Source): void {
    const [first] = this.#earlyUses;
    if (!first) return;
    const [fullName, { written, place, placeholder }] = first;
    if (['record', 'enum', 'array', 'map', 'fixed'].includes(written)) {
      throw source.error(
        place,
        `"${written}" alone is not a type; write "type": {"type": "${written}", ...}`,
      );
    }
    const namesake = [...this.#types.values()].find(({ name }) => name === placeholder.name)?.fullName;
    const meant =
      namesake ??
      (written.length < 50 ? closestName(written, [...PRIMITIVES, ...this.#types.keys()]) : undefined);
    const hint =
      meant === undefined || meant === written
        ? 'define it before this use, or add a reference to the schema that does'
        : `did you mean ${quote(meant)}?`;
    throw source.error(place, `the type ${quote(fullName)} is not defined; ${hint}`);
  }
}

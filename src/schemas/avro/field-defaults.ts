/** Reads and checks the defaults of a schema's fields while it is parsed. */
import { quote } from '../../host/wording.ts';
import type { Json, JsonObject } from '../json/parse.ts';
import { JsonNumber } from '../value.ts';
import { DefaultChecker } from './defaults.ts';
import type { Scope } from './scope.ts';
import type { Source } from './source.ts';
import type { AvroType, Field } from './types.ts';
import { describeJson, describeType } from './wording.ts';

/** The decimal forms that Java's `Double.parseDouble` takes. */
const JAVA_NUMBER = /^([+-]?(?:NaN|Infinity))$|^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[fFdD]?$/;
const MAX_COMPARISONS = 2_000_000;

/** The default of a float or a double may be a string that holds a number, which is the only way to write NaN. */
export function readDefault({ kind }: AvroType, json: Json | undefined): Json | undefined {
  if ((kind !== 'float' && kind !== 'double') || typeof json !== 'string') return json;
  const match = JAVA_NUMBER.exec(json.trim());
  if (!match) return json;
  const double = Number(match[1] ?? match[2]);
  return new JsonNumber(Object.is(double, -0) ? '-0.0' : double.toExponential());
}

/**
 * As in Confluent's registry, a default is checked twice: where it stands, against the types as far as they have been read,
 * and again at the end of the text.
 */
export class FieldDefaults {
  readonly #source: Source;
  readonly #scope: Scope;
  readonly #checked = new Map<Field, JsonObject>();
  #comparisonCount = 0;

  constructor(source: Source, scope: Scope) {
    this.#source = source;
    this.#scope = scope;
  }

  /** `object` is the field's JSON. Throws SchemaError. */
  check(field: Field, object: JsonObject): void {
    if (!this.#source.isNew || field.default === undefined) return;
    this.#checked.set(field, object);
    const refusal = (cause: string): Error =>
      this.#source.error(object, `the default of the field ${quote(field.name)} ${cause}`);
    let laterType: string | undefined;
    const checker = new DefaultChecker((type, json) => {
      if (++this.#comparisonCount > MAX_COMPARISONS) throw refusal('makes the defaults too large to check');
      if (type.kind !== 'record' || !this.#scope.isPlaceholder(type)) return;
      if (!this.#scope.openRecords.has(type.fullName)) laterType = type.fullName;
      else if (json instanceof Map) {
        throw refusal(
          `holds a value of the record ${quote(type.fullName)}, whose definition has not ended yet`,
        );
      }
    });
    if (checker.fits(field.type, field.default)) return;
    if (laterType !== undefined)
      throw refusal(`needs the type ${quote(laterType)}, which is not defined before it`);
    throw refusal(`is ${describeJson(field.default)}, which does not fit ${describeType(field.type)}`);
  }

  checkAgain(): void {
    for (const [field, object] of this.#checked) this.check(field, object);
  }
}

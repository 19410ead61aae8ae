/**
 * Decides whether a reader's schema can read a writer's, by the specification's rules of schema resolution. As in Confluent's
 * registry, names match without their namespaces, and logical types are ignored.
 *
 * Types are shared and may be recursive, so the check works on a graph with one node for each pair of types that meet. Every
 * pair counts as compatible until it is shown not to be, and a failure then spreads to the pairs that need it. Each pair is
 * examined once, from a queue, so neither the time nor the stack grows with the number of paths to a type.
 */
import { count, quote } from '../../host/wording.ts';
import { type Incompatibility, SchemaError } from '../format.ts';
import {
  type AvroType,
  type EnumType,
  isNamed,
  type NamedType,
  type RecordType,
  type UnionType,
} from './types.ts';
import { describeType, listNames } from './wording.ts';

/** The other types that each type can read. */
const PROMOTIONS: Partial<Record<AvroType['kind'], readonly AvroType['kind'][]>> = {
  long: ['int'],
  float: ['int', 'long'],
  double: ['int', 'long', 'float'],
  bytes: ['string'],
  string: ['bytes'],
};

/** Schemas can be built in which every type of one meets every type of the other. Real ones take about a step for each field. */
const MAX_STEPS = 500_000;
const STEPS_PER_PROBLEM = 10;
const MAX_PROBLEMS = 50;

/** The innermost field around a pair. A pair that several fields share keeps the first. */
interface Place {
  readonly record: RecordType;
  readonly field: string;
}

interface Pair {
  readonly reader: AvroType;
  readonly writer: AvroType;
  readonly place: Place | undefined;
  /** The pairs that must all be compatible. For a reader's union, they are the branches that have been tried. */
  readonly parts: Pair[];
  readonly dependents: Pair[];
  /** For a reader's union, the branches that are left to try, last first. One compatible branch is enough. */
  untried?: AvroType[];
  /** Descriptions are made only for the few problems that are reported. */
  readonly problems: (() => Incompatibility)[];
  hasFailed: boolean;
}

function describePlace(place: Place | undefined): string {
  return place ? `The field ${quote(place.field)} of ${quote(place.record.fullName)}` : 'The top level';
}

function namesMatch(reader: NamedType, writer: NamedType): boolean {
  return reader.name === writer.name || reader.aliases.has(writer.fullName);
}

class Checker {
  readonly #pairs = new Map<AvroType, Map<AvroType, Pair>>();
  readonly #queue: Pair[] = [];
  /** For each reader's union, its named branches by their short names and by their aliases. */
  readonly #namedBranches = new Map<UnionType, Map<string, AvroType[]>>();
  readonly #reader: string;
  readonly #writer: string;
  #stepCount = 0;

  constructor(isReaderNew: boolean) {
    this.#reader = isReaderNew ? 'the new schema' : 'the old schema';
    this.#writer = isReaderNew ? 'the old schema' : 'the new schema';
  }

  check(reader: AvroType, writer: AvroType): Incompatibility[] {
    const root = this.#pair(reader, writer, undefined);
    for (const pair of this.#queue) this.#examine(pair);

    const failed = new Set(root.hasFailed ? [root] : []);
    const problems: Pair['problems'] = [];
    for (const pair of failed) {
      problems.push(...pair.problems.slice(0, MAX_PROBLEMS - problems.length));
      for (const part of pair.untried ? pair.parts.slice(0, 1) : pair.parts)
        if (part.hasFailed) failed.add(part);
    }
    return problems.map((describe) => describe());
  }

  #step(stepCount: number): void {
    this.#stepCount += stepCount;
    if (this.#stepCount > MAX_STEPS)
      throw new SchemaError(`comparing the two schemas takes more than ${MAX_STEPS} steps`);
  }

  #pair(reader: AvroType, writer: AvroType, place: Place | undefined): Pair {
    const byWriter = this.#pairs.get(reader) ?? new Map<AvroType, Pair>();
    this.#pairs.set(reader, byWriter);
    let pair = byWriter.get(writer);
    if (!pair) {
      pair = { reader, writer, place, parts: [], dependents: [], problems: [], hasFailed: false };
      byWriter.set(writer, pair);
      this.#queue.push(pair);
    }
    return pair;
  }

  /** Makes `pair` depend on another, and returns whether that one may still be compatible. */
  #link(pair: Pair, reader: AvroType, writer: AvroType, place = pair.place): boolean {
    this.#step(1);
    const part = this.#pair(reader, writer, place);
    pair.parts.push(part);
    part.dependents.push(pair);
    return !part.hasFailed;
  }

  #require(pair: Pair, reader: AvroType, writer: AvroType, place = pair.place): void {
    if (!this.#link(pair, reader, writer, place)) this.#fail(pair);
  }

  #refuse(pair: Pair, rule: string, cause: () => string, place = pair.place): void {
    this.#step(STEPS_PER_PROBLEM);
    pair.problems.push(() => ({ rule, description: `${describePlace(place)} ${cause()}.` }));
    this.#fail(pair);
  }

  #fail(first: Pair): void {
    const failing = [first];
    for (const pair of failing) {
      if (pair.hasFailed) continue;
      pair.hasFailed = true;
      for (const dependent of pair.dependents) {
        if (!dependent.untried || !this.#tryNextBranch(dependent)) failing.push(dependent);
      }
    }
  }

  #examine(pair: Pair): void {
    const { reader, writer } = pair;
    if (writer.kind === 'union') {
      for (const branch of writer.branches) this.#require(pair, reader, branch);
    } else if (reader.kind === 'union') {
      pair.untried = this.#candidates(reader, writer).reverse();
      if (!this.#tryNextBranch(pair)) this.#fail(pair);
    } else if (reader.kind === 'array' && writer.kind === 'array') {
      this.#require(pair, reader.items, writer.items);
    } else if (reader.kind === 'map' && writer.kind === 'map') {
      this.#require(pair, reader.values, writer.values);
    } else if (reader.kind === writer.kind) {
      if (isNamed(reader) && isNamed(writer)) this.#examineNamed(pair, reader, writer);
    } else if (!PROMOTIONS[reader.kind]?.includes(writer.kind)) {
      this.#refuse(pair, 'TYPE_MISMATCH', () => this.#cannotRead(pair));
    }
  }

  #cannotRead({ reader, writer }: Pair): string {
    return `has ${describeType(reader)} in ${this.#reader}, which cannot read ${describeType(writer)} of ${this.#writer}`;
  }

  /** The branches that could read `writer`. The one of the same name comes first, because it is nearly always the one. */
  #candidates(union: UnionType, writer: AvroType): AvroType[] {
    const named = (name: string): AvroType[] =>
      union.indexes.has(name) ? [union.branches[union.indexes.get(name)!]!] : [];
    if (!isNamed(writer)) {
      const promoted = Object.entries(PROMOTIONS).filter(([, kinds]) => kinds.includes(writer.kind));
      return [writer.kind, ...promoted.map(([kind]) => kind)].flatMap(named);
    }
    const byName = this.#branchesByName(union);
    const others = [...(byName.get(writer.name) ?? []), ...(byName.get(writer.fullName) ?? [])];
    this.#step(others.length >> 4);
    return [...new Set([...named(writer.fullName), ...others])];
  }

  #branchesByName(union: UnionType): Map<string, AvroType[]> {
    let byName = this.#namedBranches.get(union);
    if (byName) return byName;
    this.#namedBranches.set(union, (byName = new Map()));
    for (const branch of union.branches.filter(isNamed)) {
      this.#step(branch.aliases.size);
      for (const name of [branch.name, ...branch.aliases.keys()]) {
        if (!byName.get(name)?.push(branch)) byName.set(name, [branch]);
      }
    }
    return byName;
  }

  /** Returns false, and notes the problem, once no branch is left that may be compatible. */
  #tryNextBranch(pair: Pair): boolean {
    for (let branch = pair.untried!.pop(); branch; branch = pair.untried!.pop()) {
      if (this.#link(pair, branch, pair.writer)) return true;
    }
    pair.problems.push(() => ({
      rule: 'MISSING_UNION_BRANCH',
      description: `${describePlace(pair.place)} ${this.#cannotRead(pair)}.`,
    }));
    return false;
  }

  #examineNamed(pair: Pair, reader: NamedType, writer: NamedType): void {
    if (!namesMatch(reader, writer)) {
      const fix = (): string => `the names differ, and ${quote(writer.fullName)} is not among the aliases`;
      this.#refuse(pair, 'NAME_MISMATCH', () => `${this.#cannotRead(pair)}: ${fix()}`);
    }
    if (reader.kind === 'record' && writer.kind === 'record') this.#examineFields(pair, reader, writer);
    if (reader.kind === 'enum' && writer.kind === 'enum') this.#examineSymbols(pair, reader, writer);
    if (reader.kind === 'fixed' && writer.kind === 'fixed' && reader.size !== writer.size) {
      const sizes = `${count(reader.size, 'byte')} in ${this.#reader}, but ${writer.size} in ${this.#writer}`;
      this.#refuse(pair, 'FIXED_SIZE_MISMATCH', () => `has ${describeType(reader)}, whose size is ${sizes}`);
    }
  }

  #examineSymbols(pair: Pair, reader: EnumType, writer: EnumType): void {
    if (reader.default !== undefined) return;
    this.#step(writer.symbols.length >> 4);
    const missing = writer.symbols.filter((symbol) => !reader.indexes.has(symbol));
    if (missing.length === 0) return;
    this.#refuse(
      pair,
      'MISSING_ENUM_SYMBOLS',
      () =>
        `has ${describeType(reader)}, which in ${this.#reader} has no default, and lacks ${listNames(missing)} of ${this.#writer}`,
    );
  }

  #examineFields(pair: Pair, reader: RecordType, writer: RecordType): void {
    for (const field of reader.fields.values()) {
      this.#step(1 + field.aliases.length);
      const place = { record: reader, field: field.name };
      const sources = [field.name, ...field.aliases].flatMap((name) => writer.fields.get(name) ?? []);
      if (sources.length === 1) {
        this.#require(pair, field.type, sources[0]!.type, place);
      } else if (sources.length > 1) {
        const names = (): string => listNames(sources.map(({ name }) => name));
        const cause = (): string =>
          `matches more than one field of ${this.#writer} by its name and aliases: ${names()}`;
        this.#refuse(pair, 'AMBIGUOUS_FIELD_ALIAS', cause, place);
      } else if (field.default === undefined) {
        const cause = (): string =>
          `has no default in ${this.#reader}, and ${this.#writer} does not have the field`;
        this.#refuse(pair, 'READER_FIELD_MISSING_DEFAULT_VALUE', cause, place);
      }
    }
  }
}

/** Returns no problems if `reader` can read all that `writer` can write. Throws SchemaError past the limit of work. */
export function problemsReading(reader: AvroType, writer: AvroType, isReaderNew: boolean): Incompatibility[] {
  return new Checker(isReaderNew).check(reader, writer);
}

/**
 * Confluent's rules for whether one Protobuf schema can read another's records. Messages are matched by name and fields by
 * number. The rules look at less than the wire format depends on: groups, extensions and enums' values play no part.
 */
import { quote } from '../../host/wording.ts';
import { type Incompatibility, SchemaError } from '../format.ts';
import {
  allFields,
  type Declarations,
  type Field,
  isMapEntry,
  type Message,
  type Oneof,
  plainFields,
} from './file.ts';
import { isScalar, type Scalar } from './scalars.ts';
import { type LinkedFile, mapFieldsOf, type MessageType } from './symbols.ts';

/** A field's type may change within one of these sets. An enum counts as an int32. */
const INTERCHANGEABLE: readonly (readonly Scalar[])[] = [
  ['int32', 'int64', 'uint32', 'uint64', 'bool'],
  ['sint32', 'sint64'],
  ['fixed32', 'sfixed32'],
  ['fixed64', 'sfixed64'],
  ['string', 'bytes'],
];

/** Imported messages of one name in many packages can each be compared with each. */
const MAX_COMPARED_FIELDS = 1_000_000;

type FieldType = { readonly name: string } & (
  | { readonly kind: 'scalar'; readonly scalar: Scalar }
  /** A map's value may name a type that does not exist. */
  | { readonly kind: 'message'; readonly type: MessageType | undefined }
  | { readonly kind: 'map'; readonly key: FieldType; readonly value: FieldType }
);

function namedType(name: string, scope: MessageType): FieldType {
  if (isScalar(name)) return { kind: 'scalar', scalar: name, name };
  const type = scope.file.findType(name, scope);
  if (type?.kind === 'enum') return { kind: 'scalar', scalar: 'int32', name: type.fullName };
  return { kind: 'message', type, name: type?.fullName ?? name };
}

function mapType(keyName: string, valueName: string, scope: MessageType): FieldType {
  const [key, value] = [namedType(keyName, scope), namedType(valueName, scope)];
  return { kind: 'map', key, value, name: `map<${key.name}, ${value.name}>` };
}

function typeOf(field: Field, scope: MessageType): FieldType {
  if (field.keyType !== undefined) return mapType(field.keyType, field.type, scope);
  const named = namedType(field.type, scope);
  const entry = named.kind === 'message' && mapFieldsOf(named.type);
  return entry ? mapType(entry.key.type, entry.value.type, named.type!) : named;
}

function byNumber(owner: Message | Oneof): Map<number, Field> {
  return new Map(plainFields(owner).map((field) => [field.number, field]));
}

function describe(field: Field, owner: MessageType): string {
  return `field ${quote(`${owner.fullName}.${field.name}`)} (number ${field.number})`;
}

/** Confluent compares messages' names without their packages, and then the messages themselves. */
function localName({ name, type }: { name: string; type: MessageType | undefined }): string {
  const packageName = type?.file.node.packageName;
  return packageName ? name.slice(packageName.length + 1) : name;
}

class Comparison {
  readonly problems: Incompatibility[] = [];
  readonly #readerSchema: string;
  readonly #writerSchema: string;
  /** Pairs of messages to compare, reader first. The list grows while it is walked. */
  readonly #pairs: [MessageType, MessageType][] = [];
  readonly #paired = new Map<MessageType, Set<MessageType>>();

  constructor(isReaderNew: boolean) {
    this.#readerSchema = `the ${isReaderNew ? 'new' : 'old'} schema`;
    this.#writerSchema = `the ${isReaderNew ? 'old' : 'new'} schema`;
  }

  files(reader: LinkedFile, writer: LinkedFile): void {
    const [readerPackage, writerPackage] = [reader, writer].map(({ node }) => quote(node.packageName ?? ''));
    if (reader.node.packageName !== writer.node.packageName) {
      this.#differs('PACKAGE_CHANGED', 'The package', readerPackage!, writerPackage!);
    }
    this.#nestedMessages(reader, reader.node, writer, writer.node);
    let fieldCount = 0;
    for (const pair of this.#pairs) {
      for (const { node } of pair)
        fieldCount += allFields(node).length + node.oneofs.length + node.messages.length;
      if (fieldCount > MAX_COMPARED_FIELDS)
        throw new SchemaError(`the schemas have more than ${MAX_COMPARED_FIELDS} fields to compare`);
      this.#message(...pair);
    }
  }

  #report(rule: string, description: string): void {
    this.problems.push({ rule, description });
  }

  #differs(rule: string, subject: string, inReader: string, inWriter: string): void {
    this.#report(
      rule,
      `${subject} is ${inReader} in ${this.#readerSchema}, but ${inWriter} in ${this.#writerSchema}.`,
    );
  }

  #pair(reader: MessageType, writer: MessageType): void {
    const writers = this.#paired.get(reader) ?? new Set();
    if (reader === writer || writers.has(writer)) return;
    this.#paired.set(reader, writers.add(writer));
    this.#pairs.push([reader, writer]);
  }

  #nestedMessages(
    readerFile: LinkedFile,
    reader: Declarations,
    writerFile: LinkedFile,
    writer: Declarations,
  ): void {
    const byName = (file: LinkedFile, { messages }: Declarations): Map<string, MessageType> =>
      new Map(
        messages
          .filter((message) => !isMapEntry(message))
          .map((message) => [message.name, file.typeOf(message)]),
      );
    const known = byName(readerFile, reader);
    for (const [name, written] of byName(writerFile, writer)) {
      if (known.has(name)) this.#pair(known.get(name)!, written);
      else {
        const description = `The message ${quote(written.fullName)} of ${this.#writerSchema} is missing from ${this.#readerSchema}.`;
        this.#report('MESSAGE_REMOVED', description);
      }
    }
  }

  #message(reader: MessageType, writer: MessageType): void {
    const [read, written] = [byNumber(reader.node), byNumber(writer.node)];
    this.#oneofs(reader, writer, written);
    for (const [number, field] of written) {
      if (read.has(number)) this.#field(read.get(number)!, reader, field, writer);
      else if (field.label === 'required') {
        const description = `The required ${describe(field, writer)} of ${this.#writerSchema} is missing from ${this.#readerSchema}.`;
        this.#report('REQUIRED_FIELD_REMOVED', description);
      }
    }
    for (const [number, field] of read) {
      if (field.label !== 'required' || written.has(number)) continue;
      const description = `The ${describe(field, reader)} is required in ${this.#readerSchema}, but records of ${this.#writerSchema} may lack it.`;
      this.#report('REQUIRED_FIELD_ADDED', description);
    }
    this.#nestedMessages(reader.file, reader.node, writer.file, writer.node);
  }

  /** Takes the fields that have moved into a oneof out of `written`, which are the writer's fields outside any oneof. */
  #oneofs(reader: MessageType, writer: MessageType, written: Map<number, Field>): void {
    const byName = ({ node }: MessageType): Map<string, Oneof> =>
      new Map(node.oneofs.map((oneof) => [oneof.name, oneof]));
    const [readerOneofs, writerOneofs] = [byName(reader), byName(writer)];
    const inWriterOneofs = new Set(writer.node.oneofs.flatMap((oneof) => [...byNumber(oneof).keys()]));
    for (const oneof of reader.node.oneofs) {
      const { name } = oneof;
      const members = byNumber(oneof);
      const moved = [...members.values()].filter(({ number }) => written.delete(number));
      const place = `the oneof ${quote(`${reader.fullName}.${name}`)} in ${this.#readerSchema}`;
      if (moved.length > 1) {
        const names = quote(moved.map((field) => field.name).join(', '));
        const description = `The fields ${names} share ${place}, but records of ${this.#writerSchema} may set them together.`;
        this.#report('MULTIPLE_FIELDS_MOVED_TO_ONEOF', description);
      } else if (
        moved[0] &&
        [...members.keys()].some((number) => number !== moved[0]!.number && inWriterOneofs.has(number))
      ) {
        const description = `The ${describe(moved[0], reader)} is in ${place}, but records of ${this.#writerSchema} may set it beside another member.`;
        this.#report('FIELD_MOVED_TO_EXISTING_ONEOF', description);
      }
      const counterpart = readerOneofs.get(name) === oneof && writerOneofs.get(name);
      for (const [number, field] of counterpart ? byNumber(counterpart) : []) {
        if (members.has(number)) this.#field(members.get(number)!, reader, field, writer);
        else
          this.#report(
            'ONEOF_FIELD_REMOVED',
            `The ${describe(field, writer)} of ${this.#writerSchema} is missing from ${place}.`,
          );
      }
    }
  }

  #field(read: Field, reader: MessageType, written: Field, writer: MessageType): void {
    const subject = describe(read, reader);
    const [readType, writtenType] = [typeOf(read, reader), typeOf(written, writer)];
    const compare = (mine: FieldType, theirs: FieldType): void => {
      const changed = (rule: string): void =>
        this.#differs(rule, `The type of the ${subject}`, readType.name, writtenType.name);
      if (mine.kind === 'map' && theirs.kind === 'map') {
        compare(mine.key, theirs.key);
        compare(mine.value, theirs.value);
      } else if (mine.kind === 'message' && theirs.kind === 'message') {
        if (localName(mine) !== localName(theirs)) changed('FIELD_NAMED_TYPE_CHANGED');
        else if (mine.type && theirs.type) this.#pair(mine.type, theirs.type);
      } else if (mine.kind === 'scalar' && theirs.kind === 'scalar') {
        const set = INTERCHANGEABLE.find((scalars) => scalars.includes(mine.scalar)) ?? [mine.scalar];
        if (!set.includes(theirs.scalar)) changed('FIELD_SCALAR_KIND_CHANGED');
        else if (!set.includes('string') && read.label && written.label && read.label !== written.label) {
          this.#differs('FIELD_NUMERIC_LABEL_CHANGED', `The numeric ${subject}`, read.label, written.label);
        }
      } else changed('FIELD_KIND_CHANGED');
    };
    compare(readType, writtenType);
  }
}

/** Empty if `reader` can read all that `writer` can write. */
export function problemsReading(
  reader: LinkedFile,
  writer: LinkedFile,
  isReaderNew: boolean,
): Incompatibility[] {
  const comparison = new Comparison(isReaderNew);
  comparison.files(reader, writer);
  return comparison.problems;
}

/** Finds what a name in a .proto file refers to, among the file's own declarations and those of its imports. */
import { quote } from '../../host/wording.ts';
import { SCHEMA_LIMITS } from '../limits.ts';
import { allFields, emptyFile, isMapEntry, schemaError } from './file.ts';
import type { Declarations, Enum, Field, Located, Message, ProtoFile } from './file.ts';
import { isScalar, type Scalar } from './scalars.ts';

/** What a package or a message declares, by simple name. */
interface Members {
  readonly types: Map<string, NamedType>;
  readonly extensions: Map<string, Extension>;
}

interface Package extends Members {
  readonly packages: Map<string, Package>;
}

interface Declared {
  readonly fullName: string;
  readonly file: LinkedFile;
  /** The message in which this is declared. */
  readonly parent: MessageType | undefined;
}

export interface MessageType extends Declared, Members {
  readonly kind: 'message';
  readonly node: Message;
  /** Present if the message stands for a map's entries. */
  readonly mapEntry: Partial<MapFields> | undefined;
}

export interface EnumType extends Declared {
  readonly kind: 'enum';
  readonly node: Enum;
}

export type NamedType = MessageType | EnumType;

export interface Extension extends Declared {
  readonly field: Field;
  readonly extendee: string;
}

export interface MapFields {
  readonly key: Field;
  readonly value: Field;
}

/** The key and the value, if the type is a message that stands for a map's entries. Throws SchemaError. */
export function mapFieldsOf(type: Scalar | NamedType | undefined): MapFields | undefined {
  if (typeof type !== 'object' || type.kind !== 'message' || !type.mapEntry) return undefined;
  const { key, value } = type.mapEntry;
  if (key && value) return { key, value };
  throw schemaError(type.node, `the map entry ${quote(type.fullName)} needs the fields "key" and "value"`);
}

function fieldNamed(message: Message, name: string): Field | undefined {
  return message.fields.find((field) => field.name === name);
}

function emptyPackage(): Package {
  return { packages: new Map(), types: new Map(), extensions: new Map() };
}

/** Returns the packages from the root down to the named one, and adds those that are missing. */
function packageChain(root: Package, packageName: string | undefined): Package[] {
  const chain = [root];
  for (const name of packageName?.split('.') ?? []) {
    const { packages } = chain.at(-1)!;
    if (!packages.has(name)) packages.set(name, emptyPackage());
    chain.push(packages.get(name)!);
  }
  return chain;
}

/** The package or message that holds the last part of a dotted name. */
function descend(start: Package | MessageType, qualifiers: readonly string[]): Members | undefined {
  let scope = start;
  for (const name of qualifiers) {
    const type = scope.types.get(name);
    const inner =
      type?.kind === 'message' ? type : 'packages' in scope ? scope.packages.get(name) : undefined;
    if (!inner) return undefined;
    scope = inner;
  }
  return scope;
}

export class LinkedFile {
  /** Only a built-in file has a path of its own. Others are named by the references to them. */
  readonly path: string;
  readonly node: ProtoFile;
  readonly imports: readonly LinkedFile[];
  /** The extensions that this file declares, at any depth. */
  readonly extensions: Extension[] = [];
  /** The first import that is neither a reference nor built in. It is a mistake only if a type is then missing. */
  missingImport: string | undefined;
  readonly #topLevel: Members = { types: new Map(), extensions: new Map() };
  readonly #byNode = new Map<Message, MessageType>();
  /** This file's package and those around it, innermost first, with all that the file can see in them. */
  #packages: Package[] | undefined;

  readonly #builtIns: (() => readonly LinkedFile[]) | undefined;
  #withBuiltIns: LinkedFile | undefined;

  /** As in Confluent, a name that no import has is looked for in the built-in files, whether or not they are imported. */
  constructor(
    path: string,
    node: ProtoFile,
    imports: readonly LinkedFile[],
    builtIns?: () => readonly LinkedFile[],
  ) {
    this.path = path;
    this.node = node;
    this.imports = imports;
    this.#builtIns = builtIns;
    this.#checkedName(node.packageName ?? '', {});
    this.#declare(node, undefined);
  }

  typeOf(message: Message): MessageType {
    return this.#byNode.get(message)!;
  }

  /** This file, and all that it imports directly or through others. */
  reachedFiles(): LinkedFile[] {
    const reached = new Set<LinkedFile>([this]);
    for (const file of reached) for (const imported of file.imports) reached.add(imported);
    return [...reached];
  }

  /** Looks for the name in the message `scope`, and then in each message and package around it. */
  findType(name: string, scope: MessageType | undefined): NamedType | undefined {
    return this.#find(name, scope, (members, last) => members.types.get(last));
  }

  findExtension(name: string, scope: MessageType | undefined): Extension | undefined {
    return this.#find(name, scope, (members, last) => members.extensions.get(last));
  }

  /** Throws SchemaError if there is no such type. */
  resolve(name: string, scope: MessageType | undefined, place: Located): NamedType {
    const type = this.findType(name, scope);
    if (type) return type;
    const fix =
      this.missingImport === undefined
        ? 'declare it, or import its file and give that file as a reference'
        : `the import ${quote(this.missingImport)} has no reference, so register that file under a subject of its own, and give that subject as a reference with the import's name`;
    throw schemaError(place, `the type ${quote(name)} is not defined; ${fix}`);
  }

  /** The type of a field, or of a map's values. Throws SchemaError. */
  fieldType(field: Field, scope: MessageType | undefined): Scalar | NamedType {
    if (field.group) return this.typeOf(field.group);
    return isScalar(field.type) ? field.type : this.resolve(field.type, scope, field);
  }

  #find<T>(
    name: string,
    scope: MessageType | undefined,
    pick: (members: Members, last: string) => T | undefined,
  ): T | undefined {
    const packages = (this.#packages ??= this.#mergePackages());
    const isAbsolute = name.startsWith('.');
    const qualifiers = name.slice(Number(isAbsolute)).split('.');
    const last = qualifiers.pop()!;
    const messages: MessageType[] = [];
    for (let message = scope; message; message = message.parent) messages.push(message);
    for (const start of isAbsolute ? packages.slice(-1) : [...messages, ...packages]) {
      const members = descend(start, qualifiers);
      const found = members && pick(members, last);
      if (found) return found;
    }
    if (!this.#builtIns) return undefined;
    const linked = (this.#withBuiltIns ??= new LinkedFile(
      '',
      { ...emptyFile(), packageName: this.node.packageName },
      this.#builtIns(),
    ));
    return linked.#find(name, undefined, pick);
  }

  #mergePackages(): Package[] {
    const root = emptyPackage();
    // This file comes last, so that its own declarations win over imported ones of the same name.
    for (const file of this.reachedFiles().reverse()) {
      const { types, extensions } = packageChain(root, file.node.packageName).at(-1)!;
      for (const [name, type] of file.#topLevel.types) types.set(name, type);
      for (const [name, extension] of file.#topLevel.extensions) extensions.set(name, extension);
    }
    return packageChain(root, this.node.packageName).reverse();
  }

  #checkedName(fullName: string, place: Located): string {
    if (fullName.length <= SCHEMA_LIMITS.fullNameLength) return fullName;
    throw schemaError(
      place,
      `the name ${quote(fullName)} is longer than ${SCHEMA_LIMITS.fullNameLength} characters`,
    );
  }

  #declare(declarations: Declarations, parent: MessageType | undefined, fields: readonly Field[] = []): void {
    const members = parent ?? this.#topLevel;
    const prefix = parent?.fullName ?? this.node.packageName;
    const declared = (node: Located & { name: string }): Declared => ({
      fullName: this.#checkedName(prefix ? `${prefix}.${node.name}` : node.name, node),
      file: this,
      parent,
    });
    const add = (type: NamedType): unknown => members.types.set(type.node.name, type);
    const groups = new Set(fields.flatMap((field) => field.group ?? []));
    for (const node of [...declarations.messages, ...groups]) {
      const type: MessageType = {
        kind: 'message',
        node,
        mapEntry: isMapEntry(node)
          ? { key: fieldNamed(node, 'key'), value: fieldNamed(node, 'value') }
          : undefined,
        types: new Map(),
        extensions: new Map(),
        ...declared(node),
      };
      if (!groups.has(node)) add(type);
      this.#byNode.set(node, type);
      this.#declare(node, type, allFields(node));
    }
    for (const node of declarations.enums) add({ kind: 'enum', node, ...declared(node) });
    for (const { extendee, fields: added } of declarations.extends) {
      for (const field of added) {
        const extension = { field, extendee, ...declared(field) };
        members.extensions.set(field.name, extension);
        this.extensions.push(extension);
      }
    }
  }
}

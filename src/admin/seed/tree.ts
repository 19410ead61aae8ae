/** Parses JSON or YAML into a tree that keeps the line of each item, and each scalar exactly as it was typed. */
import { fromBase64 } from '@exodus/bytes/base64.js';
import type * as Yaml from 'yaml';
import { quote } from '../../host/wording.ts';
import { requireBundled } from '../../host/addon.ts';
import { isUndecoded, NOT_UTF8 } from '../../host/text.ts';
import { badSeed, MAX_SEED_MIB, type SourceLocation } from './source.ts';

type Content =
  | { readonly kind: 'null' }
  /**
   * `json` is the scalar written as JSON. It is used when the scalar is inside a map or a list that is stored as JSON.
   */
  | { readonly kind: 'text'; readonly text: string; readonly json: string }
  | { readonly kind: 'bytes'; readonly bytes: Buffer }
  | { readonly kind: 'list'; readonly items: readonly SeedNode[] }
  | { readonly kind: 'map'; readonly fields: ReadonlyMap<string, SeedNode> };

/** A value in a parsed seed file. For a field of a map, `line` is the line on which the field's name is written. */
export type SeedNode = SourceLocation &
  Content & {
    /** Whether the scalar is unquoted and followed by a comment that may have been meant as text, as in `order #12`. */
    readonly isCutByComment?: boolean;
  };

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;

/** The limit on the size after YAML aliases are expanded. Nested aliases can make a small file expand without bound. */
const MAX_EXPANDED_MIB = 16 * MAX_SEED_MIB;

const QUOTE_IT = 'if it is text, put it in quotes';

/** Replacements for the parser's messages that refer to its API or do not name the fix. */
const PROBLEMS: Partial<Record<Yaml.ErrorCode, string>> = {
  MULTIPLE_DOCS: 'A second document starts here; remove the --- and merge the two documents.',
  DUPLICATE_KEY: 'This name comes twice; remove one entry, or merge the two.',
  TAB_AS_INDENT: 'YAML cannot be indented with tabs; use spaces.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes.',
  MULTILINE_IMPLICIT_KEY: 'This line is not name: value; check for a colon and a space after it.',
  TAG_RESOLVE_FAILED: `YAML reads a word that starts with ! as a tag; ${QUOTE_IT}.`,
  RESOURCE_EXHAUSTION: 'This is nested too deeply; put the value in quotes.',
};

function describeSyntaxError({ code, message }: Yaml.YAMLError, isJson: boolean): string {
  if (isJson && (code === 'TAG_RESOLVE_FAILED' || code === 'MULTILINE_IMPLICIT_KEY'))
    return 'This is not valid JSON; put text in straight double quotes, and remove comments.';
  return PROBLEMS[code] ?? `This is not valid ${isJson ? 'JSON' : 'YAML'}: ${message}.`;
}

/** Decodes a `!!binary` value. Blanks are ignored, and padding is optional. */
function decodeBinary(base64: string, place: SourceLocation): Buffer {
  try {
    return fromBase64(base64.replace(/\s/g, '').replace(/={1,2}$/, ''), { format: 'buffer' });
  } catch {
    throw badSeed(place, 'This is not valid base64; encode the value again, or remove !!binary.');
  }
}

class TreeReader {
  readonly #yaml = requireBundled('yaml') as typeof Yaml;
  readonly #lines = new this.#yaml.LineCounter();
  readonly #anchors = new Map<string, { item: SeedNode; size: number }>();
  readonly #path: string;
  readonly #text: string;
  /** The number of characters that the aliases read so far add when they are expanded. */
  #addedSize = 0;

  constructor(path: string, text: string) {
    this.#path = path;
    this.#text = text;
  }

  read(): SeedNode {
    const isJson = /\.json$/i.test(this.#path);
    const { contents, errors, warnings } = this.#yaml.parseDocument(this.#text, {
      schema: isJson ? 'json' : 'core',
      lineCounter: this.#lines,
      prettyErrors: false,
      // Compare keys as they were typed, because 1 and 01 are different names.
      uniqueKeys: (one, other) =>
        this.#yaml.isScalar(one) && this.#yaml.isScalar(other) && one.source === other.source,
    });
    // A warning means that the parser had to guess, so it counts as an error.
    const [first] = [...errors, ...warnings].sort((one, other) => one.pos[0] - other.pos[0]);
    if (first) {
      // A wrong encoding may have caused the syntax error, so look for invalid UTF-8 up to that line. YAML comments are
      // ignored in this search.
      const lines = this.#text.split('\n', this.#place(first.pos[1]).line);
      const badIndex = lines.findIndex((line) => isUndecoded(line.replace(/(^|\s)#.*/s, '')));
      if (badIndex >= 0) throw badSeed({ path: this.#path, line: badIndex + 1 }, `This ${NOT_UTF8}.`);
      // Text copied from a web page can hold a no-break space. It is invisible, and the parser fails only on a later
      // line.
      const blankAt = this.#text.slice(0, first.pos[1]).search(/^[ -]*([\w."-]+:)?\u00a0/m);
      if (blankAt >= 0)
        throw badSeed(this.#place(blankAt), 'This line has a no-break space; type a plain one.');
      throw badSeed(this.#place(first.pos[0]), describeSyntaxError(first, isJson));
    }
    return contents ? this.#item(contents) : { ...this.#place(0), kind: 'null' };
  }

  #place(offset: number): SourceLocation & { readonly line: number } {
    return { path: this.#path, line: Math.max(1, this.#lines.linePos(offset).line) };
  }

  #item(node: Yaml.ParsedNode): SeedNode {
    const [start, end] = node.range;
    const place = this.#place(start);
    if (this.#yaml.isAlias(node)) return this.#aliased(node.source, place);
    const addedBefore = this.#addedSize;
    const isPlain = this.#yaml.isScalar(node) && node.type === 'PLAIN';
    const isCutByComment =
      isPlain && typeof node.value !== 'number' && /^[ \t]*#\w/.test(this.#text.slice(end));
    const item = { ...place, ...this.#content(node, place), isCutByComment };
    // The anchor is registered only after its content has been read, so that no item can contain itself.
    if (node.anchor)
      this.#anchors.set(node.anchor, { item, size: end - start + this.#addedSize - addedBefore });
    return item;
  }

  #aliased(name: string, place: SourceLocation): SeedNode {
    const anchor = this.#anchors.get(name);
    if (!anchor) throw badSeed(place, `No anchor above is named ${quote(name)}; ${QUOTE_IT}.`);
    this.#addedSize += anchor.size;
    if (this.#addedSize > MAX_EXPANDED_MIB * 2 ** 20)
      throw badSeed(place, `The aliases expand to over ${MAX_EXPANDED_MIB} MiB; use fewer.`);
    return { ...anchor.item, ...place };
  }

  #content(node: Exclude<Yaml.ParsedNode, Yaml.Alias>, place: SourceLocation): Content {
    if (this.#yaml.isScalar(node)) return this.#scalar(node, place);
    if (this.#yaml.isMap(node)) return { kind: 'map', fields: this.#fields(node.items) };
    if (node.items.some((each) => this.#yaml.isPair(each)))
      throw badSeed(place, 'A seed has no ordered maps or pairs; remove the tag.');
    return { kind: 'list', items: node.items.map((each) => this.#item(each)) };
  }

  /** Refuses a name or value whose bytes did not decode. The same characters are legal as escapes, such as "\0". */
  #requireDecoded({ source, range: [start, end] }: Yaml.Scalar.Parsed): void {
    if (!isUndecoded(source)) return;
    const badIndex = this.#text.slice(start, end).split('\n').findIndex(isUndecoded);
    if (badIndex >= 0)
      throw badSeed({ path: this.#path, line: this.#place(start).line + badIndex }, `This ${NOT_UTF8}.`);
  }

  #scalar(node: Yaml.Scalar.Parsed, place: SourceLocation): Content {
    this.#requireDecoded(node);
    const { value, source } = node;
    if (value === null) return { kind: 'null' };
    if (value instanceof Uint8Array) return { kind: 'bytes', bytes: decodeBinary(source, place) };
    if (typeof value === 'boolean') return { kind: 'text', text: source, json: String(value) };
    // A number such as 007 or +4420 becomes a JSON string, because a JSON number could not keep those characters.
    const isNumber = typeof value === 'number' && JSON_NUMBER.test(source);
    return { kind: 'text', text: source, json: isNumber ? source : JSON.stringify(source) };
  }

  #fields(pairs: Yaml.YAMLMap.Parsed['items']): Map<string, SeedNode> {
    const fields = new Map<string, SeedNode>();
    for (const { key, value } of pairs) {
      const place = this.#place(key.range[0]);
      if (!this.#yaml.isScalar(key)) throw badSeed(place, `YAML reads { and [ as a structure; ${QUOTE_IT}.`);
      this.#requireDecoded(key);
      if (!value)
        throw badSeed(place, `${quote(key.source)} has no value; write name: value, or ${QUOTE_IT}.`);
      const item = this.#item(value);
      if (key.source === '<<' && key.type === 'PLAIN') merge(item, fields);
      else fields.set(key.source, { ...item, ...place });
    }
    return fields;
  }
}

/** Applies YAML's merge key, `<<: *defaults`. The map's own fields take precedence over the merged ones. */
function merge(item: SeedNode, fields: Map<string, SeedNode>): void {
  for (const map of item.kind === 'list' ? item.items : [item]) {
    if (map.kind !== 'map') throw badSeed(map, '<< merges only maps; write <<: *anchor.');
    for (const [name, field] of map.fields) if (!fields.has(name)) fields.set(name, field);
  }
}

export function parseTree(path: string, text: string): SeedNode {
  return new TreeReader(path, text).read();
}

/**
 * Throws if YAML may have read the end of an unquoted string as a comment, because the string contains a `#`. It is
 * called for records, which must be stored exactly as the user typed them.
 */
export function refuseTextCutByComment(item: SeedNode): void {
  if (item.isCutByComment)
    throw badSeed(
      item,
      `YAML reads the # as the start of a comment; ${QUOTE_IT}, and if it is a comment, put a space after the #.`,
    );
  if (item.kind === 'list') item.items.forEach(refuseTextCutByComment);
  if (item.kind === 'map') for (const field of item.fields.values()) refuseTextCutByComment(field);
}

/**
 * Returns an item as compact JSON. Fields keep the file's order, and numbers keep their exact digits. `allowsBytes` writes
 * binary as base64, which is how a schema's field of bytes takes it.
 */
export function toJson(item: SeedNode, allowsBytes = false): string {
  switch (item.kind) {
    case 'null':
      return 'null';
    case 'text':
      return item.json;
    case 'bytes':
      if (allowsBytes) return `"${item.bytes.toString('base64')}"`;
      throw badSeed(item, 'JSON cannot hold !!binary; make the whole value binary, or remove the tag.');
    case 'list':
      return `[${item.items.map((each) => toJson(each, allowsBytes)).join(',')}]`;
    case 'map':
      return `{${[...item.fields].map(([name, each]) => `${JSON.stringify(name)}:${toJson(each, allowsBytes)}`).join(',')}}`;
  }
}

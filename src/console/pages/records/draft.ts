/**
 * A record in the produce form, and the request that stores it.
 *
 * A form cannot hold every byte: a text area rewrites line ends, and encoding a decoded value again may give other bytes.
 * So a part that came from a stored record keeps its bytes, and they are sent unless the user has changed that part.
 */
import type { Bytes, Decoding, ShownRecord } from '../../api/types.ts';
import { fromHex, isText, lengthOf, toArray, toBase64, toHex } from './bytes.ts';
import { headerFields } from './files.ts';
import { indentJson, jsonProblem } from './json-text.ts';

/** A text area with more than this makes typing slow. Longer content can be kept or replaced, but not edited. */
const MAX_EDITED_LENGTH = 256 * 1024;

export type Mode = 'text' | 'schema' | 'hex' | 'base64' | 'file' | 'null';

export interface Part {
  readonly mode: Mode;
  readonly text: string;
  /** Without a subject, the mode `schema` encodes by the schema of the stored record. */
  readonly subject?: string;
  readonly version?: string;
  readonly message?: string;
  readonly file?: { readonly name: string; readonly content: Bytes };
  readonly stored?: { readonly content: Bytes; readonly decoded: Decoding | undefined; readonly form: Part };
}

export interface HeaderDraft {
  readonly name: string;
  readonly value: Part;
}

export interface Draft {
  readonly key: Part;
  readonly value: Part;
  readonly headers: readonly HeaderDraft[];
  readonly partition: number | undefined;
}

export const BLANK: Part = { mode: 'text', text: '' };

/** A text area turns each line end into LF. That can be undone only if all of them were CRLF. */
const hasOneKindOfLineEnd = (text: string): boolean =>
  !text.includes('\r') || !/[\r\n]/.test(text.replaceAll('\r\n', ''));

const isOneLine = (text: string): boolean => !/[\r\n]/.test(text);

/** Text that does not fit its box is edited as hex. */
function formOf(content: Bytes, decoded: Decoding | undefined, fits: (text: string) => boolean): Part {
  if (content === null) return { mode: 'null', text: '' };
  if (lengthOf(decoded?.json ?? content) > MAX_EDITED_LENGTH)
    return {
      mode: 'file',
      text: '',
      file: { name: 'The stored bytes, which are too long to edit here', content },
    };
  if (decoded?.json) return { mode: 'schema', text: indentJson(decoded.json), message: decoded.message };
  return isText(content) && fits(content)
    ? { mode: 'text', text: content }
    : { mode: 'hex', text: toHex(toArray(content)) };
}

export function storedPart(content: Bytes, decoded?: Decoding, fits = hasOneKindOfLineEnd): Part {
  const form = formOf(content, decoded, fits);
  return { ...form, stored: { content, decoded, form } };
}

export const storedHeaders = ({ headers }: ShownRecord): HeaderDraft[] =>
  headers.map(({ name, value }) => ({ name, value: storedPart(value, undefined, isOneLine) }));

export function isUnchanged(part: Part): boolean {
  const form = part.stored?.form;
  const names = ['mode', 'subject', 'version', 'message', 'file'] as const;
  return (
    form !== undefined &&
    names.every((name) => (part[name] || undefined) === form[name]) &&
    part.text.replace(/\r\n?/g, '\n') === form.text.replace(/\r\n?/g, '\n')
  );
}

/** Throws an Error that tells the user what to mend. */
function bytesOf(what: string, part: Part): Bytes {
  const { mode, text, file, stored } = part;
  if (isUnchanged(part)) return stored!.content;
  if (mode === 'null') return null;
  if (mode === 'text') return stored?.form.text.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
  if (mode === 'file') {
    if (!file) throw new Error(`${what} has no file yet; choose one.`);
    return file.content;
  }
  if (mode === 'hex') {
    const bytes = fromHex(text);
    if (!bytes) throw new Error(`${what} is not hex; give two digits for each byte, as in ff 00 2a.`);
    return { base64: toBase64(bytes) };
  }
  try {
    return { base64: btoa(atob(text.replaceAll('-', '+').replaceAll('_', '/'))) };
  } catch {
    throw new Error(`${what} is not base64; check that all of it was pasted.`);
  }
}

/** Returns the part's JSON, and the options that make the API encode it. */
function encode(field: 'key' | 'value', part: Part): [json: string, options: Record<string, unknown>] {
  const { mode, text, subject, version, stored } = part;
  if (mode !== 'schema' || isUnchanged(part)) {
    const bytes = bytesOf(`The ${field}`, part);
    // An empty box for the key means no key, as it does in Kafka's console producer.
    return [JSON.stringify(field === 'key' && bytes === '' && !isUnchanged(part) ? null : bytes), {}];
  }
  const problem = jsonProblem(text.trim());
  if (problem) throw new Error(`The ${field} is not JSON: ${problem}`);
  const message = part.message?.trim() || undefined;
  const { schemaId, schemaGuid } = stored?.decoded ?? {};
  if (!subject && !stored?.decoded?.json)
    throw new Error(`Choose the subject whose schema encodes the ${field}.`);
  const options = subject
    ? { subject, version: version ? Number(version) : undefined, message }
    : { schema: { schemaId, schemaGuid, message } };
  const nameOf = (name: string): string =>
    field === 'key' ? `key${name[0]!.toUpperCase()}${name.slice(1)}` : name;
  return [
    text.trim(),
    Object.fromEntries(Object.entries(options).map(([name, value]) => [nameOf(name), value])),
  ];
}

/** Returns the body of the request. The user's JSON goes into it as it was typed, so that no number is rounded. */
export function produceBody({ key, value, headers, partition }: Draft): string {
  const [[keyJson, keyOptions], [valueJson, valueOptions]] = [encode('key', key), encode('value', value)];
  const list = headers
    .filter((header) => header.name !== '' || header.value.text !== '' || header.value.stored)
    .map((header) => ({ name: header.name, value: bytesOf(`The header ${header.name}`, header.value) }));
  const rest = JSON.stringify({ ...headerFields(list), partition }).slice(1);
  const options = JSON.stringify({ ...keyOptions, ...valueOptions }).slice(1, -1);
  return `{"records":[{"key":${keyJson},"value":${valueJson},${rest}]${options && `,${options}`}}`;
}

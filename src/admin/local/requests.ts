/** Sends Kafka's own requests to a broker in this process, so that a change passes every check that a client's would. */
import type { Node } from '../../api/handler.ts';
import { badOption } from '../../config/argument-checks.ts';
import { UserError } from '../../host/errors.ts';
import { escapeControls } from '../../host/wording.ts';
import { isUnreachable } from '../../network/channel.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { errorNameOf } from '../../protocol/errors.ts';

export const CONTROLLER_TIMEOUT_MS = 30_000;

/** The protocol's older versions give a string's length as an int16, and the broker stores names in that form. */
const MAX_STRING_BYTES = 2 ** 15 - 1;

/** Refuses text that the protocol cannot carry unchanged, anywhere in a request. */
function checkStrings(value: unknown): void {
  if (typeof value === 'object' && !Buffer.isBuffer(value))
    return Object.values(value ?? {}).forEach(checkStrings);
  if (typeof value !== 'string') return;
  if (Buffer.byteLength(value) > MAX_STRING_BYTES)
    throw badOption(`Kafka takes no name or value over ${MAX_STRING_BYTES} bytes; shorten it.`);
  if (!value.isWellFormed())
    throw badOption('A name or a value has half of a surrogate pair; send valid Unicode.');
}

export async function callNode<Request, Response>(
  node: Node,
  api: Api<Request, Response>,
  request: Init<NoInfer<Request>>,
  version?: number,
): Promise<Response> {
  checkStrings(request);
  try {
    return await node.channelTo(node.nodeId)!.call(api, request, version);
  } catch (error) {
    if (!isUnreachable(error)) throw error;
    const message =
      'The controller did not answer, so the change may or may not have been made; look, and try again.';
    throw new UserError('OTTLA_NO_CONTROLLER', message, { cause: error });
  }
}

/** `action` completes the sentence "Cannot …". */
export function throwIfRefused(
  action: string,
  { errorCode, errorMessage }: { readonly errorCode: number; readonly errorMessage?: string | null },
): void {
  if (errorCode === 0) return;
  const detail = errorMessage ? `: ${escapeControls(errorMessage).replace(/\.$/, '')}` : '';
  const end = detail.endsWith('?') ? '' : '.';
  throw new UserError('OTTLA_REFUSED', `Cannot ${action} (${errorNameOf(errorCode)})${detail}${end}`);
}

/** Returns the name that one of the protocol's tables has for a code. */
export function nameOfCode<Name extends string>(table: Readonly<Record<Name, number>>, code: number): Name {
  return (Object.keys(table) as Name[]).find((name) => table[name] === code)!;
}

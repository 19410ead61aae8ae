/**
 * Names a fault by its meaning, such as "the reply to the second Produce to orders from checkout is lost". Its text form
 * is `lost-reply:Produce#2:orders@checkout`, and a replay string joins those of a case with `+`.
 */
import { badOption } from '../config/argument-checks.ts';
import { quote } from '../host/wording.ts';
import { type FaultKind, isPointApi, KINDS_BY_API, type PointApi } from './kinds.ts';
import { matchesPattern } from './names.ts';

/** A series of alike requests. In a fault, the two names are patterns in which `*` stands for any text. */
export interface Series {
  readonly api: PointApi;
  /** The topic, the group or the transactional id that the requests are about. */
  readonly subject: string;
  readonly clientId: string;
}

export interface Fault extends Series {
  readonly kind: FaultKind;
  /** Which request of the series it strikes, counted from 1. */
  readonly occurrence: number;
}

const NO_FAULT = 'none';

export function isInSeries(request: Series, { api, subject, clientId }: Series): boolean {
  return (
    request.api === api &&
    matchesPattern(request.subject, subject) &&
    matchesPattern(request.clientId, clientId)
  );
}

/** Leaves only characters that are safe in a terminal and between any quotes. */
const encode = (name: string): string =>
  name.replace(/[^\w.*-]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));

export function formatReplay(faults: readonly Fault[]): string {
  const parts = faults.map(
    ({ kind, api, occurrence, subject, clientId }) =>
      `${kind}:${api}#${occurrence}:${encode(subject)}@${encode(clientId)}`,
  );
  return parts.join('+') || NO_FAULT;
}

function parseFault(text: string): Fault | undefined {
  const [, kind, api = '', occurrence, ...names] =
    /^([a-z-]+):(\w+)#([1-9]\d{0,8}):([\w.*%-]*)@([\w.*%-]*)$/.exec(text) ?? [];
  if (!isPointApi(api)) return undefined;
  const known = KINDS_BY_API[api].find((each) => each === kind);
  try {
    const [subject = '', clientId = ''] = names.map(decodeURIComponent);
    return known && { kind: known, api, occurrence: Number(occurrence), subject, clientId };
  } catch {
    return undefined; // A percent sign is not followed by UTF-8.
  }
}

export function parseReplay(replay: string): Fault[] {
  if (replay.trim() === NO_FAULT) return [];
  return replay.split('+').map((text) => {
    const fault = parseFault(text.trim());
    if (fault) return fault;
    throw badOption(
      `The replay option ${quote(replay)} names no fault; copy it whole from a report. It looks like 'lost-reply:Produce#2:orders@checkout'.`,
    );
  });
}

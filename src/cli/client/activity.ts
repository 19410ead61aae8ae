/** `ottla activity`. Unlike the other client commands, it reads the broker's HTTP API, so it works only on Ottla. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { ActivityEntry, ActivityFilter, Finding } from '../../activity/types.ts';
import { UserError } from '../../host/errors.ts';
import { Output, type Streams } from '../../host/output.ts';
import { count, escapeControls } from '../../host/wording.ts';
import { getJson, type HttpApi, locateApi, LOOKUP_PREFIX } from './http-api.ts';

const DEFAULT_LIMIT = 50;
const POLL_MS = 200;
/** The broker works out its findings when it is asked, so they are read less often than the entries. */
const FINDINGS_POLL_MS = 2000;

interface ActivityFlags extends Omit<ActivityFilter, 'afterId'> {
  json?: true;
  follow?: true;
  findings?: true;
}

function formatEntry({ time, message, count: times }: ActivityEntry): string {
  const date = new Date(time);
  const localTime = new Date(time - date.getTimezoneOffset() * 60_000).toISOString().slice(11, 23);
  return `${localTime}  ${escapeControls(message)}${times > 1 ? ` (${times} times)` : ''}`;
}

/** A finding's message changes with its evidence, so the finding is known by what it is about. */
const findingKey = ({ code, topics, group, clientId }: Finding): string =>
  JSON.stringify([code, topics, group, clientId]);

/** Prints what is new since its last call. */
class ActivityPrinter {
  readonly #output: Output;
  readonly #flags: ActivityFlags;
  #lastId = 0;
  #newestTime = 0;
  #shownFindings = new Set<string>();

  constructor(output: Output, flags: ActivityFlags) {
    this.#output = output;
    this.#flags = flags;
  }

  /** Ids begin at 1 in each process. So after an outage all entries are read, and an old id is new if its time is. */
  async readEntries(api: HttpApi, wasAway = false): Promise<ActivityEntry[]> {
    const { topic, group, clientId, errorsOnly } = this.#flags;
    const query = { topic, group, clientId, errorsOnly, afterId: wasAway ? 0 : this.#lastId };
    const { entries, lastId } = await getJson<{ entries: ActivityEntry[]; lastId: number }>(
      api,
      '/api/activity',
      query,
    );
    if (lastId < this.#lastId) {
      this.#lastId = 0;
      return this.readEntries(api);
    }
    const fresh = entries.filter(({ id, time }) => id > this.#lastId || time > this.#newestTime);
    this.#lastId = lastId;
    this.#newestTime = fresh.reduce((newest, { time }) => Math.max(newest, time), this.#newestTime);
    return fresh.filter((entry) => !entry.clientId?.startsWith(LOOKUP_PREFIX));
  }

  printEntries(entries: readonly ActivityEntry[]): void {
    for (const entry of entries)
      this.#output.line(this.#flags.json ? JSON.stringify(entry) : formatEntry(entry));
  }

  async readFindings(api: HttpApi): Promise<Finding[]> {
    const { topic, group, clientId } = this.#flags;
    const findings = (await getJson<{ findings: Finding[] }>(api, '/api/findings')).findings.filter(
      (finding) =>
        (topic === undefined || finding.topics.includes(topic)) &&
        (group === undefined || finding.group === group) &&
        (clientId === undefined || finding.clientId === clientId),
    );
    const fresh = findings.filter((finding) => !this.#shownFindings.has(findingKey(finding)));
    this.#shownFindings = new Set(findings.map(findingKey));
    return fresh;
  }

  printFindings(findings: readonly Finding[]): void {
    for (const finding of findings) {
      const text = escapeControls(`Finding ${finding.code}: ${finding.message}`);
      this.#output.line(this.#flags.json ? JSON.stringify({ kind: 'finding', ...finding }) : text);
    }
  }
}

async function printPresent(
  printer: ActivityPrinter,
  api: HttpApi,
  output: Output,
  flags: ActivityFlags,
): Promise<void> {
  const { limit = DEFAULT_LIMIT, json, follow } = flags;
  const entries = flags.findings ? [] : await printer.readEntries(api);
  const findings = await printer.readFindings(api);
  const hiddenCount = Math.max(0, entries.length - limit);
  if (hiddenCount > 0 && flags.limit === undefined)
    await output.printError(
      `Left out ${count(hiddenCount, 'older entry', 'older entries')}; --limit shows more.`,
    );
  printer.printEntries(entries.slice(hiddenCount));
  if (!json && !flags.findings && findings.length > 0) output.line('');
  printer.printFindings(findings);
  if (!json && !follow && entries.length + findings.length === 0)
    output.line(
      flags.findings ? 'The broker has no findings.' : 'The broker has recorded nothing that matches.',
    );
}

export async function activity(command: Command, streams: Streams): Promise<void> {
  const flags = command.opts<ActivityFlags>();
  const output = new Output(streams);
  const printer = new ActivityPrinter(output, flags);
  let api = await locateApi(command);
  await printPresent(printer, api, output, flags);
  let findingsAtMs = performance.now();
  for (let isAway = false; ;) {
    await output.flush();
    if (!flags.follow || output.isClosed) return;
    await sleep(POLL_MS);
    try {
      // A broker that has restarted may serve HTTP on another port.
      if (isAway) api = await locateApi(command);
      if (!flags.findings) printer.printEntries(await printer.readEntries(api, isAway));
      if (isAway || performance.now() - findingsAtMs >= FINDINGS_POLL_MS) {
        printer.printFindings(await printer.readFindings(api));
        findingsAtMs = performance.now();
      }
      isAway = false;
    } catch (error) {
      if (!(error instanceof UserError) || error.code !== 'OTTLA_UNREACHABLE') throw error;
      if (!isAway) await output.printError(`The broker at ${api.base} is away; trying again until Ctrl-C.`);
      isAway = true;
    }
  }
}

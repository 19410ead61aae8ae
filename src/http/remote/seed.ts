/** Reads a seed on the client's side, with its schema files, and sends what they hold. This file loads at the first `seed()`. */
import { ENCODING_NAMES } from '../../admin/seed/encodings.ts';
import type { ParsedSeed, SeedRecord } from '../../admin/seed/read.ts';
import { badSeed, type SourceLocation } from '../../admin/seed/source.ts';
import { describeSchema, type SeedSubject } from '../../admin/seed/subjects.ts';
import { UserError } from '../../host/errors.ts';
import { escapeControls } from '../../host/wording.ts';
import { readSeedArgument } from '../../testing/seeds.ts';
import type { SeedResult } from '../../testing/types.ts';
import { newRecordToJson } from '../record-json.ts';
import type { ApiClient } from './api-client.ts';

function relocateInTopics(message: string, { topics }: ParsedSeed): UserError | undefined {
  const [, topicIndex, recordIndex, member, setting = '', problem] =
    /^seed\.topics\[(\d+)\](?:\.records\[(\d+)\](?:\.(\w+))?|\.config\.(.*?))?: (.*)$/s.exec(message) ?? [];
  const topic = topics[Number(topicIndex)];
  const record = topic?.records[Number(recordIndex)];
  const encoded = record?.toEncode.find(({ field }) =>
    [field, ENCODING_NAMES[field].subject].some((name) => name === member),
  );
  const encodedPlace = (member !== encoded?.field && encoded?.by.place) || encoded?.place;
  const place: SourceLocation | undefined =
    encodedPlace ?? record?.place ?? topic?.settingPlaces.get(setting) ?? topic?.place;
  return place && badSeed(place, problem!);
}

function relocateInSchemas(message: string, { subjects }: ParsedSeed): UserError | undefined {
  for (const { name, place, versions } of subjects) {
    const start = `seed.schemas.${escapeControls(name)}`;
    const rest = message.startsWith(start) ? message.slice(start.length) : '';
    const [, index, problem] = /^(?:\.versions\[(\d+)\]\.schema)?: (.*)$/s.exec(rest) ?? [];
    if (problem === undefined) continue;
    const schema = versions[Number(index)];
    if (!schema) return badSeed(place, problem);
    return badSeed(
      schema.place,
      problem.replace(describeSchema({}), () => describeSchema(schema)),
    );
  }
  return undefined;
}

function relocateInGroups(message: string, { groups }: ParsedSeed): UserError | undefined {
  for (const { name, place } of groups) {
    const start = `seed.groups.${escapeControls(name)}: `;
    if (message.startsWith(start)) return badSeed(place, message.slice(start.length));
  }
  return undefined;
}

function subjectToJson({ name, compatibility, versions }: SeedSubject): [string, object] {
  const texts = versions.map(({ type, text, references }) => ({ type, schema: text, references }));
  return [name, { compatibility, versions: texts }];
}

/** In a seed with subjects, bytes go as base64, because the broker would encode a string. */
function recordToJson(record: SeedRecord, hasSubjects: boolean): object {
  const json: Record<string, unknown> = { ...newRecordToJson(record) };
  if (hasSubjects)
    for (const field of ['key', 'value'] as const)
      json[field] = record[field] && { base64: record[field].toString('base64') };
  for (const { field, json: text, by } of record.toEncode) {
    const names = ENCODING_NAMES[field];
    const choice = { [names.subject]: by.subject, [names.version]: by.version, [names.message]: by.message };
    Object.assign(json, choice, { [`${field}Json`]: text, framing: by.framing });
  }
  return json;
}

export async function sendSeed(client: ApiClient, given: unknown): Promise<SeedResult> {
  const seed = readSeedArgument(given);
  const hasSubjects = seed.subjects.length > 0;
  const schemas = hasSubjects ? Object.fromEntries(seed.subjects.map(subjectToJson)) : undefined;
  const topics = seed.topics.map(({ name, partitions, replicas, config, records }) => ({
    name,
    partitions,
    replicas,
    config,
    records: records.map((record) => recordToJson(record, hasSubjects)),
  }));
  const groups = Object.fromEntries(seed.groups.map(({ name, config }) => [name, { config }]));
  try {
    return await client.json({ method: 'POST', path: '/api/seed', body: { schemas, topics, groups } });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // The broker names a mistake by its place in the request, and the user needs its place in the seed.
    throw (
      relocateInTopics(error.message, seed) ??
      relocateInSchemas(error.message, seed) ??
      relocateInGroups(error.message, seed) ??
      error
    );
  }
}

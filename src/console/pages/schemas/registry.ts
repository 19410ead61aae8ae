/** The calls to the registry's own API, for what the HTTP API does not do. */
import { request } from '../../api/client.ts';
import type { Schema } from '../../api/types.ts';

export type StoredSchema = NonNullable<Schema>;

export const TYPE_NAMES = { AVRO: 'Avro', PROTOBUF: 'Protobuf', JSON: 'JSON Schema' };

/** A browser would take the subjects `.` and `..` for steps in the path, so they get the default context's prefix. */
const segment = (subject: string): string =>
  encodeURIComponent(/^\.\.?$/.test(subject) ? `:.:${subject}` : subject);

/** The empty subject stands for the default context. A null level deletes the subject's own config. */
export async function setLevel(subject: string, compatibility: string | null): Promise<void> {
  const url = `/registry/config/${segment(subject)}`;
  await (compatibility === null ? request('DELETE', url) : request('PUT', url, { compatibility }));
}

/** Names what a subject's own config holds besides a level, such as an alias. */
export async function otherSettings(subject: string): Promise<string[]> {
  const config = (await (await request('GET', `/registry/config/${segment(subject)}`)).json()) as object;
  return Object.keys(config).filter((name) => name !== 'compatibilityLevel');
}

/** Without a version, this deletes all of the subject's. */
export async function deleteVersions(
  subject: string,
  version: number | undefined,
  permanent: boolean,
): Promise<void> {
  const path = version === undefined ? '' : `/versions/${version}`;
  await request('DELETE', `/registry/subjects/${segment(subject)}${path}?permanent=${permanent}`);
}

export interface Verdict {
  /** A problem without a rule says why the schema is not valid. */
  readonly problems: { readonly rule?: string; readonly description: string }[];
  /** The version that the schema conflicts with. */
  readonly version?: string;
}

/** Checks a schema as its registration would. */
export async function checkCompatibility(
  subject: string,
  { type, text, references }: StoredSchema,
): Promise<Verdict> {
  const url = `/registry/compatibility/subjects/${segment(subject)}/versions?verbose=true`;
  const response = await request('POST', url, { schemaType: type, schema: text, references });
  const { messages } = (await response.json()) as { messages: string[] };
  const problems = messages
    .filter((message) => !/^\{(oldSchemaVersion|compatibility): /.test(message))
    .map((message) => {
      const [, rule, description = message] =
        /^\{errorType:'(\w+)', description:'(.*)'\}$/s.exec(message) ?? [];
      return { rule, description };
    });
  return {
    problems,
    version: messages.map((each) => /^\{oldSchemaVersion: (\d+)/.exec(each)?.[1]).find(Boolean),
  };
}

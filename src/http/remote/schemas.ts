/** The broker's registry, as the remote kit reaches it. It uses the API and not `/registry`, so errors keep their codes. */
import type { SchemaSource, SubjectVersion } from '../../schemas/source.ts';
import { ANSWER_MS, type ApiClient } from './api-client.ts';

export function remoteSchemas(client: ApiClient): SchemaSource {
  const get = <Answer>(path: string, query?: object): Promise<Answer> =>
    client.json<Answer>({ method: 'GET', path, query, deadlineMs: ANSWER_MS });
  const find = async (query: object): Promise<SubjectVersion | undefined> =>
    (await get<{ schema: SubjectVersion | null }>('/api/schema', query)).schema ?? undefined;
  return {
    byId: (id, subject) => find({ id, subject }),
    byGuid: (guid) => find({ guid }),
    version: (subject, version) => find({ subject, version: version === 'latest' ? undefined : version }),
    subjects: async () => (await get<{ subjects: string[] }>('/api/subjects')).subjects,
    async register(subject, { type, text, references }) {
      const body = { subject, type, schema: text, references };
      return client.json<SubjectVersion>({ method: 'POST', path: '/api/schemas', body });
    },
  };
}

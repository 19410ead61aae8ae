/**
 * The routes that sum up the registry's subjects. Through Confluent's REST API, the same facts take a request for each
 * subject and version, and a 404 for each subject that has no level of its own.
 */
import { effectiveConfig, effectiveMode } from '../../registry/settings.ts';
import { MODES } from '../../registry/records.ts';
import type { RegistryState } from '../../registry/state.ts';
import { followAlias } from '../../registry/lookups.ts';
import { canonicalSubject, splitSubject } from '../../registry/subject-names.ts';
import { SCHEMA_TYPES } from '../../schemas/format.ts';
import { COMPATIBILITY_LEVELS } from '../../schemas/levels.ts';
import type { ApiContext, Router } from './router.ts';
import { z } from './schemas.ts';

const Level = z.enum(COMPATIBILITY_LEVELS).openapi('CompatibilityLevel');

const SUBJECT_FIELDS = {
  subject: z.string(),
  topic: z.string().nullable().describe('The topic T, if the subject is T-key or T-value and T exists.'),
  compatibility: Level.describe('The level that applies.'),
  hasOwnConfig: z.boolean(),
  isDeleted: z.boolean().describe('Whether all its versions are soft-deleted.'),
};

const VERSION_FIELDS = {
  version: z.int(),
  id: z.int(),
  type: z.enum(SCHEMA_TYPES),
  time: z.number().describe('When the version was last written to `_schemas`.'),
};

const SubjectSummary = z
  .object({ ...SUBJECT_FIELDS, ...VERSION_FIELDS })
  .openapi('SubjectSummary', { description: 'A subject and its latest version.' });

const SubjectVersion = z
  .object({
    ...VERSION_FIELDS,
    guid: z.string(),
    isDeleted: z.boolean(),
    referrers: z.array(z.object({ subject: z.string(), version: z.int(), isDeleted: z.boolean() })),
  })
  .openapi('SubjectVersion');

const SubjectDetails = z
  .object({ ...SUBJECT_FIELDS, mode: z.enum(MODES), versions: z.array(SubjectVersion) })
  .openapi('SubjectDetails');

export function subjectRoutes(router: Router, { underTest }: ApiContext): void {
  const read = async (): Promise<RegistryState> => (await underTest.registry()).store.read();

  function describe(state: RegistryState, subject: string): z.output<z.ZodObject<typeof SUBJECT_FIELDS>> {
    const [, topic = ''] = /^(.+)-(?:key|value)$/.exec(splitSubject(subject).name) ?? [];
    return {
      subject,
      topic: underTest.view?.image.topic(topic) ? topic : null,
      compatibility: effectiveConfig(state, subject).compatibilityLevel,
      hasOwnConfig: state.configs.has(subject),
      isDeleted: !state.latest(subject),
    };
  }

  router.json(
    {
      name: 'summarizeSubjects',
      method: 'get',
      path: '/api/subjects/summary',
      summary: 'List the subjects with their latest versions, also the soft-deleted ones',
      response: z.object({
        compatibility: Level.describe("The default context's level."),
        subjects: z.array(SubjectSummary),
      }),
    },
    async () => {
      const state = await read();
      const subjects = state.subjects.map((subject) => {
        const { version, id, type, timestampMs } = state.latest(subject) ?? state.versions(subject).at(-1)!;
        return { ...describe(state, subject), version, id, type, time: timestampMs };
      });
      return { compatibility: effectiveConfig(state, '').compatibilityLevel, subjects };
    },
  );

  router.json(
    {
      name: 'describeSubject',
      method: 'get',
      path: '/api/subjects/describe',
      summary: "List a subject's versions, and the versions that refer to each",
      query: { subject: z.string() },
      response: z.object({
        subject: z.union([SubjectDetails, z.null()]).describe('Null if there is no such subject.'),
      }),
    },
    async ({ query }) => {
      const state = await read();
      const subject = followAlias(state, canonicalSubject(query.subject));
      const versions = state.versions(subject).map((stored) => {
        const { version, id, guid, type, timestampMs, isDeleted } = stored;
        const referrers = [...new Set(state.referrersOf(stored))].map((each) => ({
          subject: each.subject,
          version: each.version,
          isDeleted: each.isDeleted,
        }));
        return { version, id, guid, type, time: timestampMs, isDeleted, referrers };
      });
      if (versions.length === 0) return { subject: null };
      return { subject: { ...describe(state, subject), mode: effectiveMode(state, subject), versions } };
    },
  );
}

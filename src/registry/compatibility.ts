/**
 * Applies a subject's compatibility level. BACKWARD means that the new schema reads what the latest version wrote,
 * FORWARD the reverse, and FULL both. A TRANSITIVE level checks every live version, and not only the latest.
 */
import { quote } from '../host/wording.ts';
import { type Incompatibility, type ParsedSchema, SchemaError } from '../schemas/format.ts';
import { type Metadata, propertyOf } from './metadata.ts';
import { invalidSchema, type Proposals, throwAsInvalid } from './proposals.ts';
import type { EffectiveConfig } from './settings.ts';
import type { RegistryState, StoredVersion } from './state.ts';

export interface CompatibilityCheck {
  readonly parsed: ParsedSchema;
  readonly metadata: Metadata | undefined;
  readonly config: EffectiveConfig;
  /** The versions that the level may apply to, the lowest first. */
  readonly versions: readonly StoredVersion[];
}

function compare(newer: ParsedSchema, older: ParsedSchema, config: EffectiveConfig): Incompatibility[] {
  if (newer.type !== older.type) {
    const description = `The new schema's type is ${newer.type}, and the old schema's is ${older.type}`;
    return [{ rule: 'SCHEMA_TYPE_CHANGED', description }];
  }
  const level = config.compatibilityLevel;
  const isLenient = config.compatibilityPolicy === 'LENIENT';
  return [
    ...(level.startsWith('FORWARD') ? [] : newer.problemsReading(older, { isLenient, isReaderNew: true })),
    ...(level.startsWith('BACKWARD') ? [] : older.problemsReading(newer, { isLenient, isReaderNew: false })),
  ];
}

/**
 * Returns the reasons why the schema is not compatible with the highest version that it conflicts with, or an empty list.
 * The messages have the shape of Confluent's, in which some tools look for `errorType`.
 */
export async function findIncompatibilities(
  state: RegistryState,
  proposals: Proposals,
  { parsed, metadata, config, versions }: CompatibilityCheck,
): Promise<string[]> {
  const { compatibilityLevel: level, compatibilityGroup: group } = config;
  if (level === 'NONE') return [];
  const isInGroup = ({ content }: StoredVersion): boolean =>
    group === undefined || propertyOf(content.metadata, group) === propertyOf(metadata, group);
  for (const stored of versions.toReversed()) {
    if (stored.isDeleted || !isInGroup(stored)) continue;
    await proposals.pace(stored);
    await proposals.pace(parsed);
    const problems = await proposals
      .parseStored(state, stored)
      .catch((error: unknown) => {
        if (!(error instanceof SchemaError)) throw error;
        const what = `version ${stored.version} of the subject ${quote(stored.subject)}`;
        throw invalidSchema(`it cannot be compared with ${what}, which does not parse: ${error.message}`);
      })
      .then((older) => compare(parsed, older, config))
      .catch(throwAsInvalid);
    if (problems.length > 0)
      return [
        ...problems.map(({ rule, description }) => `{errorType:'${rule}', description:'${description}'}`),
        `{oldSchemaVersion: ${stored.version}}`,
        `{compatibility: '${level}'}`,
      ];
    if (!level.endsWith('TRANSITIVE')) break;
  }
  return [];
}

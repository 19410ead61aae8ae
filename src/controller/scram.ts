/**
 * AlterUserScramCredentials v0 (KIP-554), as in Kafka's ScramControlManager. Each user succeeds or fails
 * independently, and a request may name each user only once.
 */
import type { MetadataImage } from '../metadata/image.ts';
import { MetadataVersion, type MetadataRecord } from '../metadata/records.ts';
import type { RequestHandler } from '../network/dispatch.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import {
  AlterUserScramCredentials,
  type AlterUserScramCredentialsResult,
  type ScramCredentialDeletion,
  type ScramCredentialUpsertion,
} from '../protocol/messages/alter-user-scram-credentials.ts';
import { MAX_ITERATIONS, MIN_ITERATIONS, SCRAM_MECHANISMS, scramKeys } from '../protocol/scram.ts';
import { type ControllerNode, decisionHandler } from './decisions.ts';
import { MAX_RECORDS_PER_USER_OP } from './responses.ts';

type Change = ScramCredentialDeletion | ScramCredentialUpsertion;

function credentialRecord(change: Change, image: MetadataImage): MetadataRecord {
  const { name, mechanism: type } = change;
  if (image.featureLevel('metadata.version') < MetadataVersion.SCRAM)
    throw new KafkaError('UNSUPPORTED_VERSION', 'The current metadata.version does not support SCRAM');
  if (name === '') throw new KafkaError('UNACCEPTABLE_CREDENTIAL', 'Username must not be empty');
  const mechanism = SCRAM_MECHANISMS.find((each) => each.type === type);
  if (!mechanism) throw new KafkaError('UNSUPPORTED_SASL_MECHANISM', 'Unknown SCRAM mechanism');
  if (!('salt' in change)) {
    if (!image.credentials.get(name, type))
      throw new KafkaError('RESOURCE_NOT_FOUND', 'Attempt to delete a user credential that does not exist');
    return { kind: 'RemoveUserScramCredentialRecord', body: { name, mechanism: type } };
  }
  const { salt, saltedPassword, iterations } = change;
  if (iterations < MIN_ITERATIONS) throw new KafkaError('UNACCEPTABLE_CREDENTIAL', 'Too few iterations');
  if (iterations > MAX_ITERATIONS) throw new KafkaError('UNACCEPTABLE_CREDENTIAL', 'Too many iterations');
  // Anyone could compute the proof for an empty salted password. Kafka returns this error code because Java
  // rejects an empty HMAC key.
  if (saltedPassword.length === 0) throw new KafkaError('UNKNOWN_SERVER_ERROR');
  const { storedKey, serverKey } = scramKeys(mechanism, saltedPassword);
  return {
    kind: 'UserScramCredentialRecord',
    body: { name, mechanism: type, salt, storedKey, serverKey, iterations },
  };
}

function userResult(user: string, error: KafkaError | undefined): AlterUserScramCredentialsResult {
  return { user, errorCode: error?.code ?? 0, errorMessage: error?.detail ?? null };
}

const alterUserScramCredentials = decisionHandler(
  AlterUserScramCredentials,
  ({ deletions, upsertions }, { runner }) => {
    if (deletions.length + upsertions.length > MAX_RECORDS_PER_USER_OP)
      throw new KafkaError(
        'POLICY_VIOLATION',
        `One request may alter at most ${MAX_RECORDS_PER_USER_OP} credentials; split it.`,
      );
    const { image } = runner.machine;
    const records = new Map<string, MetadataRecord>();
    const errors = new Map<string, KafkaError>();
    for (const change of [...deletions, ...upsertions]) {
      if (errors.has(change.name)) continue;
      try {
        if (records.delete(change.name))
          throw new KafkaError(
            'DUPLICATE_RESOURCE',
            'A user credential cannot be altered twice in the same request',
          );
        records.set(change.name, credentialRecord(change, image));
      } catch (error) {
        errors.set(change.name, asKafkaError(error));
      }
    }
    const results = [...records.keys(), ...errors.keys()].map((user) => userResult(user, errors.get(user)));
    return { records: [...records.values()], reply: { results } };
  },
  (error, { deletions, upsertions }) => {
    const users = new Set([...deletions, ...upsertions].map(({ name }) => name));
    return { results: [...users].sort().map((user) => userResult(user, error)) };
  },
);

export const scramHandlers: RequestHandler<ControllerNode>[] = [alterUserScramCredentials];

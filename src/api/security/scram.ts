/**
 * DescribeUserScramCredentials v0 and AlterUserScramCredentials v0 (KIP-554). They cover only the users in the metadata
 * log, and not those in the broker's settings.
 */
import type { ScramCredentials } from '../../metadata/credentials.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { AlterUserScramCredentials } from '../../protocol/messages/alter-user-scram-credentials.ts';
import {
  DescribeUserScramCredentials,
  type DescribeUserScramCredentialsResult,
} from '../../protocol/messages/describe-user-scram-credentials.ts';
import { findDuplicates } from '../../protocol/duplicates.ts';
import { SCRAM_MECHANISMS } from '../../protocol/scram.ts';
import { forwarded } from '../admin/forwarded.ts';
import * as cluster from '../guards/cluster.ts';
import { type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';

function describe(user: string, credentials: ScramCredentials): Init<DescribeUserScramCredentialsResult> {
  const credentialInfos = SCRAM_MECHANISMS.flatMap(({ type }) => {
    const credential = credentials.get(user, type);
    return credential ? { mechanism: type, iterations: credential.iterations } : [];
  });
  if (credentialInfos.length > 0) return { user, credentialInfos };
  const errorMessage = `Attempt to describe a user credential that does not exist: ${user}`;
  return { user, errorCode: ErrorCode.RESOURCE_NOT_FOUND, errorMessage };
}

const describeUserScramCredentials = handler(DescribeUserScramCredentials, ({ users }, { node }) => {
  const { credentials } = node.image;
  const asked = (users ?? []).map(({ name }) => name);
  const twice = findDuplicates(asked);
  const names = asked.length > 0 ? asked : [...credentials.all()].map(({ name }) => name);
  const results = [...new Set(names)].map((user) => {
    if (!twice.has(user)) return describe(user, credentials);
    const errorMessage = `Cannot describe SCRAM credentials for the same user twice in a single request: ${user}`;
    return { user, errorCode: ErrorCode.DUPLICATE_RESOURCE, errorMessage };
  });
  return { results };
});

export const scramHandlers: Guarded[] = [
  guarded(describeUserScramCredentials, cluster.describeUserScramCredentials),
  guarded(forwarded(AlterUserScramCredentials), cluster.alterUserScramCredentials),
];

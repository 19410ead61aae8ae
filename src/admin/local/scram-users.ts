/** Lists, sets and deletes the SCRAM users in the metadata log (KIP-554). */
import type { View } from '../../cluster/view.ts';
import { UserError } from '../../host/errors.ts';
import { realRandom } from '../../host/random.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import {
  AlterUserScramCredentials,
  type AlterUserScramCredentialsRequest,
} from '../../protocol/messages/alter-user-scram-credentials.ts';
import { MIN_ITERATIONS, saltPassword, SCRAM_MECHANISMS } from '../../protocol/scram.ts';
import { compareNames, listNames, quoteIfNeeded } from '../names.ts';
import { callNode, throwIfRefused } from './requests.ts';

const SALT_BYTES = 32;

export interface ScramUser {
  readonly name: string;
  readonly credentials: { readonly mechanism: string; readonly iterations: number }[];
}

export interface NewScramUser {
  readonly name: string;
  readonly password: string;
  /** The default is both mechanisms. */
  readonly mechanisms?: readonly string[] | undefined;
  readonly iterations?: number | undefined;
}

export function listScramUsers({ image: { credentials } }: View): ScramUser[] {
  const names = new Set(Array.from(credentials.all(), ({ name }) => name));
  return [...names].sort(compareNames).map((name) => ({
    name,
    credentials: SCRAM_MECHANISMS.flatMap(({ name: mechanism, type }) => {
      const credential = credentials.get(name, type);
      return credential ? { mechanism, iterations: credential.iterations } : [];
    }),
  }));
}

/** A request may change only one credential of a user. */
async function alterCredential(
  view: View,
  action: string,
  change: Init<AlterUserScramCredentialsRequest>,
): Promise<void> {
  throwIfRefused(
    action,
    (await callNode(view.forwardingNode, AlterUserScramCredentials, change)).results[0]!,
  );
  await view.settled();
}

/** Creates or replaces a user. A credential for any other mechanism is deleted, so that no old password stays valid. */
export async function setScramUser(view: View, user: NewScramUser): Promise<void> {
  const { name, password, mechanisms, iterations = MIN_ITERATIONS } = user;
  const action = `set the password of ${quoteIfNeeded(name)}`;
  const wanted = SCRAM_MECHANISMS.filter((each) => mechanisms?.includes(each.name) ?? true);
  for (const mechanism of wanted) {
    const salt = realRandom(SALT_BYTES);
    const saltedPassword = saltPassword(mechanism, password, salt, iterations);
    const upsertions = [{ name, mechanism: mechanism.type, iterations, salt, saltedPassword }];
    await alterCredential(view, action, { upsertions });
  }
  for (const mechanism of SCRAM_MECHANISMS) {
    if (!wanted.includes(mechanism) && view.image.credentials.get(name, mechanism.type))
      await alterCredential(view, action, { deletions: [{ name, mechanism: mechanism.type }] });
  }
}

export async function deleteScramUser(view: View, name: string): Promise<void> {
  const held = SCRAM_MECHANISMS.filter(({ type }) => view.image.credentials.get(name, type));
  if (held.length === 0) {
    const seen = listNames(
      name,
      listScramUsers(view).map((user) => user.name),
    );
    throw new UserError(
      'OTTLA_NOT_FOUND',
      `No SCRAM user is named ${quoteIfNeeded(name)}; users seen: ${seen}.`,
    );
  }
  for (const { type } of held)
    await alterCredential(view, `delete the user ${quoteIfNeeded(name)}`, {
      deletions: [{ name, mechanism: type }],
    });
}

/** How the members of a classic group agree on a protocol, such as a consumer's assignor. */
import { invariant } from '../../../host/errors.ts';
import { inJavaOrder } from '../java-order.ts';
import type { Member, Terms } from './member.ts';

type Protocols = Terms['protocols'];

/** The first of the offered protocols that every member has too. */
export function firstShared(offered: Protocols, members: readonly Member[]): string | undefined {
  return offered.find(({ name }) => members.every((member) => member.metadata(name)))?.name;
}

export function sameProtocols(a: Protocols, b: Protocols): boolean {
  return (
    a.length === b.length &&
    a.every(({ name, metadata }, i) => name === b[i]?.name && metadata.equals(b[i].metadata))
  );
}

/** Each member votes for its favourite among the protocols that all have. */
export function electProtocol(members: readonly Pick<Member, 'terms'>[]): string {
  const offers = new Map<string, number>();
  for (const { terms } of members) {
    for (const name of new Set(terms.protocols.map((protocol) => protocol.name)))
      offers.set(name, (offers.get(name) ?? 0) + 1);
  }
  const votes = new Map<string, number>();
  for (const { terms } of members) {
    const choice = terms.protocols.find(({ name }) => offers.get(name) === members.length);
    if (choice) votes.set(choice.name, (votes.get(choice.name) ?? 0) + 1);
  }
  const [winner] = inJavaOrder([...votes], ([name]) => name).sort(([, a], [, b]) => b - a);
  invariant(winner !== undefined, 'the members of a group share a protocol');
  return winner[0];
}

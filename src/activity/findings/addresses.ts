/** The finding about a wrong advertised address. `referrals.ts` says how the broker can tell. */
import { quote } from '../../host/wording.ts';
import { clientSubject } from '../client.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

export function* unreachableAddresses({ activity }: Sources): Generator<Finding> {
  const byClient = new Map(
    activity.clues.referrals
      .lostClients()
      .filter(({ mayBeAdmin }) => !mayBeAdmin)
      .map((each) => [[each.listener, each.client.address, each.client.clientId].join(), each]),
  );
  for (const { client, listener, address, topic, count, time } of byClient.values()) {
    const wanted = topic === undefined ? 'its coordinator' : `the leader of topic ${quote(topic)}`;
    yield createFinding({
      code: 'unreachable-address',
      evidence: `${clientSubject(client)} asked listener ${listener} ${count} times for ${wanted}, was sent to ${address} each time, and never arrived there.`,
      fix: `Set advertised.listeners so that listener ${listener} has a host and a port that a client at ${client.address} can reach. Clients inside and outside a container's network need a listener each.`,
      topics: topic === undefined ? [] : [topic],
      clientId: client.clientId,
      time,
    });
  }
}

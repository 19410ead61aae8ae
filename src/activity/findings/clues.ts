/** What is recorded only for the findings. The detectors load at their first use, but this runs from the start. */
import type { Node } from '../../api/handler.ts';
import type { Clock } from '../../host/clock.ts';
import type { RequestObserver } from '../../network/dispatch.ts';
import type { Peer } from '../../network/peer.ts';
import { Produce } from '../../protocol/messages/produce.ts';
import type { Client } from '../client.ts';
import { ProduceNotes } from './produce-notes.ts';
import { Referrals } from './referrals.ts';

export class Clues {
  readonly produces: ProduceNotes;
  readonly referrals: Referrals;
  /** It must come after the activity's own observer, which identifies the client. */
  readonly observer: RequestObserver<Node>;

  constructor(clock: Clock, clientOf: (peer: Peer) => Client | undefined) {
    this.produces = new ProduceNotes(clock);
    this.referrals = new Referrals(clock);
    this.observer = (request) => {
      const { peer } = request.context;
      const client = clientOf(peer);
      if (!client) return undefined;
      const listener = this.referrals.onRequest(client, request);
      return request.api.key === Produce.key ? this.produces.onProduce(client, peer) : listener;
    };
  }
}
